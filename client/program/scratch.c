#include "client/program/scratch.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/files.h"

enum { FRESH_SECONDS = 600 };

/* ---- Recognising a scratch directory. ---- */

/* Reading the umask changes it for a moment. That is safe before the compiler's main(), when no
 * other thread could create a file. */
static bool umask_makes_all_private(void)
{
    mode_t mask = umask(0);
    umask(mask);
    return (mask & (S_IRWXG | S_IRWXO)) == (S_IRWXG | S_IRWXO);
}

/* Whether `directory` is a place for temporary files: the system's, or a program's own "tmp". */
static bool is_for_temporary_files(struct span directory)
{
    if (span_is(path_base(directory), "tmp"))
        return true;
    char path[PATH_MAX];
    const char *const places[] = {"/dev/shm", getenv("TMPDIR"), getenv("TEMP"), getenv("TMP")};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        if (places[i] && path_copy(path, directory) && paths_are_one_file(path, places[i]))
            return true;
    return false;
}

/* Whether the command names both its source and its output by absolute paths in one directory, as a
 * program does and a person seldom does. */
static bool is_written_by_program(const struct program_command *command)
{
    return span_starts(command->source, span_of("/")) &&
           span_equal(path_directory(command->source), path_directory(command->output));
}

/* mkdtemp() and Python's tempfile make private directories. Under `umask 077` so does mkdir, and
 * the mode then counts only in a place for temporary files. */
static bool was_made_as_temporary(const char *directory, mode_t mode,
                                  const struct program_command *command)
{
    bool is_private = (mode & ACCESSPERMS) == S_IRWXU;
    if (is_private && !umask_makes_all_private())
        return true;
    return (is_private || is_written_by_program(command)) &&
           is_for_temporary_files(path_parent(span_of(directory)));
}

static bool is_same_file(struct span output, const char *path)
{
    return output.data && paths_are_one_file(output.data, path);
}

static bool holds_only_own_files(const char *directory, const struct program_command *command,
                                 struct span source)
{
    DIR *listing = opendir(directory);
    if (!listing)
        return false;
    bool alone = true;
    for (const struct dirent *entry; alone && (entry = readdir(listing));) {
        const char *name = entry->d_name;
        char path[PATH_MAX];
        if (!strcmp(name, ".") || !strcmp(name, "..") || span_is(source, name))
            continue;
        alone = path_format(path, "%s/%s", directory, name) &&
                (is_same_file(command->output, path) || is_same_file(command->depfile, path));
    }
    closedir(listing);
    return alone;
}

static bool is_scratch_directory(const char *directory, const struct program_command *command,
                                 struct span source)
{
    struct stat status;
    return stat(directory, &status) == 0 && status.st_mtime > time(NULL) - FRESH_SECONDS &&
           was_made_as_temporary(directory, status.st_mode, command) &&
           holds_only_own_files(directory, command, source);
}

/* ---- Rewriting the request. ---- */

/* Whether the output may depend on the source's real path. The worker would detect most of these
 * cases too, but only after a compile that is then thrown away. */
static bool needs_real_name(const struct request *request, const struct program_command *command)
{
    /* __TIMESTAMP__ counts because the worker gives a scratch source a fixed mtime. */
    static const char *const words[] = {"__FILE__", "__TIMESTAMP__", SCRATCH_STEM};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (span_contains(request->source, words[i]))
            return true;
    struct span base = path_base(request->real_name);
    unsigned traits =
        compiler_traits(command->program->compiler, request->options, (struct spans){0});
    if (traits & TRAIT_RELOCATABLE || (command->makes_object && traits & TRAIT_LINES))
        return true;
    /* A depfile escapes a space and the log does not, so no single replacement would suit both. */
    if (command->depfile.data && span_contains(request->name, " "))
        return true;
    return !span_is(path_extension(base), command->program->source_extension) ||
           !span_equal(base, path_base(request->name));
}

/* The two ways in which a command may spell the scratch directory. */
struct spellings {
    struct span given; /* as in the source's name */
    struct span real;  /* with links resolved */
};

/* If `value`, with which `word` ends, is a path in the scratch directory, rewrites `word` to use
 * the stand-in. Fails only if memory runs out. */
static bool respell_path(msgpack_zone *arena, struct spellings directory, struct span value,
                         struct span *word)
{
    struct span prefix = directory.real;
    if (path_is_under(value, directory.given))
        prefix = directory.given;
    if (!path_is_under(value, prefix))
        return true;
    struct span option = {word->data, word->size - value.size};
    return arena_join(arena, JOINED(option, span_of(SCRATCH_ROOT), span_from(value, prefix.size)),
                      word);
}

/* Copies `options` to `respelled`, with the stand-in in each include path. Fails if an option names
 * the scratch directory in any other way, since that option would still mean the real directory. */
static bool respell_options(const struct program *program, msgpack_zone *arena,
                            struct spellings directory, struct spans options,
                            struct spans *respelled)
{
    for (size_t i = 0; i < options.count; i++)
        if (!arena_add(arena, respelled, options.items[i]))
            return false;
    for (size_t i = 0; i < options.count;) {
        struct program_option option = program_option_at(program, options, i);
        struct span *word = &respelled->items[i + option.width - 1];
        if (option.role == ROLE_PATH && !respell_path(arena, directory, option.value, word))
            return false;
        if (span_contains(*word, path_base(directory.real).data))
            return false;
        i += option.width;
    }
    return true;
}

/* Returns the file name under which the compiler is to see the source, without the extension. The
 * caller's name stays where the stand-in would reach the program: an object has the name as a
 * symbol, and an assertion has the name as it was given. */
static struct span choose_stem(const struct request *request, const struct program_command *command,
                               bool is_bare_name)
{
    struct span base = path_base(request->real_name);
    if (command->makes_object || !stand_ins_can_restore(command, base) ||
        (is_bare_name && span_contains(request->source, "assert")))
        return path_without_extension(base);
    return span_of(SCRATCH_STEM);
}

bool scratch_hide_source(struct request *request, msgpack_zone *arena,
                         const struct program_command *command, char callers_name[PATH_MAX])
{
    char real[PATH_MAX];
    char cwd[PATH_MAX];
    struct span base = path_base(request->real_name);
    if (needs_real_name(request, command) || !path_copy(real, path_parent(request->real_name)) ||
        !is_scratch_directory(real, command, base) || !getcwd(cwd, sizeof cwd))
        return false;
    bool cwd_is_scratch = strcmp(cwd, real) == 0;
    struct span given = path_directory(request->name);
    /* A bare file name stays bare, and the worker then runs the compiler in the stand-in directory.
     */
    bool is_bare_name = cwd_is_scratch && (!given.size || span_is(given, "./"));
    if ((cwd_is_scratch && request->command.data[0] != '/') || (!given.size && !cwd_is_scratch))
        return false;

    /* If the source is a link into the directory, includes are searched beside the link instead. */
    char given_path[PATH_MAX];
    if (given.size && !(path_copy(given_path, given) && paths_are_one_file(given_path, real)))
        return false;

    struct spellings directory = {span_of(real), span_of(real)};
    if (span_starts(given, span_of("/")))
        directory.given = path_parent(request->name);
    struct spans options = {0};
    struct span stem = choose_stem(request, command, is_bare_name);
    struct span extension = path_extension(base);
    struct span real_name;
    struct span bare_name;
    if (!respell_options(command->program, arena, directory, request->options, &options) ||
        !arena_join(arena, JOINED(span_of(SCRATCH_DIRECTORY), stem, extension), &real_name) ||
        !arena_join(arena, JOINED(given, stem, extension), &bare_name))
        return false;
    request->options = options;
    request->real_name = real_name;
    if (cwd_is_scratch)
        request->cwd = span_of(SCRATCH_ROOT);
    if (is_bare_name) {
        path_format(callers_name, "%s/", real);
        request->name = bare_name;
    } else {
        path_copy(callers_name, given);
        request->name = real_name;
    }
    return true;
}
