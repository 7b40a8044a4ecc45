#include "client/program/scratch.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "client/lib/scratch_name.h"
#include "common/files.h"

enum { FRESH_SECONDS = 600, HEX_WORD = 8, MKDTEMP_ENDING = 6, PYTHON_ENDING = 8 };

#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"

/* ---- Recognising a scratch directory. ---- */

/* Whether `name` has a long run of hex digits, as a UUID or a hash does. The run must have both a
 * digit and a letter, which rules out ordinary words and dates. */
static bool has_hex_word(const char *name)
{
    while (*name) {
        size_t length = strcspn(name, "-_.");
        if (length >= HEX_WORD && strspn(name, DIGITS "abcdef") == length &&
            strspn(name, DIGITS) < length && strcspn(name, DIGITS) < length)
            return true;
        name += length;
        name += strspn(name, "-_.");
    }
    return false;
}

/* Whether `text` looks like a name that a person chose, such as "kernel", "Solver" or "run002". */
static bool is_word_and_number(const char *text)
{
    if (strchr(UPPER, *text))
        text++;
    text += strspn(text, LOWER);
    return !text[strspn(text, DIGITS)];
}

static bool is_named_by_python(const char *name)
{
    return strncmp(name, "tmp", strlen("tmp")) == 0 &&
           strlen(name) == strlen("tmp") + PYTHON_ENDING && !name[strspn(name, LOWER DIGITS "_")];
}

static bool could_be_named_by_mkdtemp(const char *name)
{
    size_t length = strlen(name);
    if (length < MKDTEMP_ENDING)
        return false;
    const char *ending = name + length - MKDTEMP_ENDING;
    return !ending[strspn(ending, LOWER UPPER DIGITS)] && !is_word_and_number(ending);
}

/* Reading the umask changes it for a moment. That is safe before the compiler's main(), when no
 * other thread could create a file. */
static bool umask_makes_all_private(void)
{
    mode_t mask = umask(0);
    umask(mask);
    return (mask & (S_IRWXG | S_IRWXO)) == (S_IRWXG | S_IRWXO);
}

/* mkdtemp() and Python's tempfile make private directories. Under `umask 077` so does mkdir, and
 * the mode then says nothing. */
static bool looks_random(const char *directory, mode_t mode)
{
    const char *name = path_base(span_of(directory)).data;
    if (has_hex_word(name))
        return true;
    if ((mode & ACCESSPERMS) != S_IRWXU)
        return false;
    bool is_temporary = scratch_is_temporary(path_directory(span_of(directory)));
    if (umask_makes_all_private())
        return is_temporary && is_named_by_python(name);
    return is_named_by_python(name) || (is_temporary && could_be_named_by_mkdtemp(name));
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
           looks_random(directory, status.st_mode) &&
           holds_only_own_files(directory, command, source);
}

/* ---- Rewriting the request. ---- */

/* Whether the output may depend on the source's real path. The worker would detect most of these
 * cases too, but only after a compile that is then thrown away. */
static bool needs_real_name(const struct request *request, const struct program_command *command)
{
    /* __TIMESTAMP__ counts because the worker gives a scratch source a fixed mtime. */
    static const char *const words[] = {"__FILE__", "__TIMESTAMP__", SCRATCH_ROOT};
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

void scratch_hide_directory(struct request *request, msgpack_zone *arena,
                            const struct program_command *command, char callers_name[PATH_MAX])
{
    char real[PATH_MAX];
    char cwd[PATH_MAX];
    struct span base = path_base(request->real_name);
    if (needs_real_name(request, command) || !path_copy(real, path_parent(request->real_name)) ||
        !is_scratch_directory(real, command, base) || !getcwd(cwd, sizeof cwd))
        return;
    bool cwd_is_scratch = strcmp(cwd, real) == 0;
    struct span given = path_directory(request->name);
    /* A bare file name is kept, and the worker then runs the compiler in the stand-in directory. */
    bool keeps_name = cwd_is_scratch && (!given.size || span_is(given, "./"));
    if ((cwd_is_scratch && request->command.data[0] != '/') || (!given.size && !cwd_is_scratch))
        return;

    /* If the source is a link into the directory, includes are searched beside the link instead. */
    char given_path[PATH_MAX];
    if (given.size && !(path_copy(given_path, given) && paths_are_one_file(given_path, real)))
        return;

    struct spellings directory = {span_of(real), span_of(real)};
    if (span_starts(given, span_of("/")))
        directory.given = path_parent(request->name);
    struct spans options = {0};
    struct span real_name;
    if (!respell_options(command->program, arena, directory, request->options, &options) ||
        !arena_join(arena, JOINED(span_of(SCRATCH_DIRECTORY), base), &real_name))
        return;
    request->options = options;
    request->real_name = real_name;
    if (cwd_is_scratch)
        request->cwd = span_of(SCRATCH_ROOT);
    if (keeps_name) {
        path_format(callers_name, "%s/", real);
    } else {
        path_copy(callers_name, given);
        request->name = real_name;
    }
}
