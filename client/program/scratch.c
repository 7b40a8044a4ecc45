#include "client/program/scratch.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "client/lib/scratch_name.h"
#include "client/program/options.h"
#include "common/files.h"

enum { FRESH_SECONDS = 600, HEX_WORD = 8, MKDTEMP_ENDING = 6, PYTHON_ENDING = 8 };

#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"

/* ---- The directory. ---- */

/* As in a UUID or a hash. Words and dates lack either a digit or a letter. */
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

/* Such as "kernel", "Solver" or "run002". */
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

/* nvcc has no other thread that could create a file meanwhile. */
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

static bool holds_only_own_files(const char *directory, const struct nvcc_command *command,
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

static bool is_scratch_directory(const char *directory, const struct nvcc_command *command,
                                 struct span source)
{
    struct stat status;
    return stat(directory, &status) == 0 && status.st_mtime > time(NULL) - FRESH_SECONDS &&
           looks_random(directory, status.st_mode) &&
           holds_only_own_files(directory, command, source);
}

/* ---- The command. ---- */

/* The worker would find most of these out, but only by a compile that is then thrown away. */
static bool needs_real_name(const struct request *request, const struct nvcc_command *command)
{
    /* A scratch source is given a fixed time. */
    static const char *const words[] = {"__FILE__", "__TIMESTAMP__", SCRATCH_ROOT};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (span_contains(request->source, words[i]))
            return true;
    struct span base = path_base(request->real_name);
    unsigned traits = compiler_traits(&nvcc_compiler, request->options, (struct spans){0});
    if (traits & TRAIT_RELOCATABLE || (command->makes_object && traits & TRAIT_LINES))
        return true;
    /* A depfile would spell a space in another way than the log. */
    if (command->depfile.data && span_contains(request->name, " "))
        return true;
    return !span_is(path_extension(base), ".cu") || !span_equal(base, path_base(request->name));
}

/* The caller may spell the directory in two ways: as in the source's name, and as it really is. */
struct spellings {
    struct span given;
    struct span real;
};

/* Replaces `word`, which ends with `value`, if the value is a path in the directory. */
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

/* Fails if an option names the directory in any other way than as a path to search. The stand-in
 * would then be another directory than the one that the option means. */
static bool respell_options(msgpack_zone *arena, struct spellings directory, struct spans options,
                            struct spans *respelled)
{
    for (size_t i = 0; i < options.count; i++)
        if (!arena_add(arena, respelled, options.items[i]))
            return false;
    for (size_t i = 0; i < options.count;) {
        struct nvcc_option option = nvcc_option_at(options, i);
        struct span *word = &respelled->items[i + option.width - 1];
        if (option.role == NVCC_PATH && !respell_path(arena, directory, option.value, word))
            return false;
        if (span_contains(*word, path_base(directory.real).data))
            return false;
        i += option.width;
    }
    return true;
}

void nvcc_scratch_apply(struct request *request, msgpack_zone *arena,
                        const struct nvcc_command *command, char restored[PATH_MAX])
{
    char real[PATH_MAX];
    char cwd[PATH_MAX];
    struct span base = path_base(request->real_name);
    if (needs_real_name(request, command) || !path_copy(real, path_parent(request->real_name)) ||
        !is_scratch_directory(real, command, base) || !getcwd(cwd, sizeof cwd))
        return;
    bool works_there = strcmp(cwd, real) == 0;
    struct span given = path_directory(request->name);
    /* A relative name stays as it is, and must then find the source from there. */
    bool keeps_name = works_there && (!given.size || span_is(given, "./"));
    if ((works_there && request->command.data[0] != '/') || (!given.size && !works_there))
        return;

    /* The source may be a link, and then its neighbours are those of the link. */
    char given_path[PATH_MAX];
    if (given.size && !(path_copy(given_path, given) && paths_are_one_file(given_path, real)))
        return;

    struct spellings directory = {span_of(real), span_of(real)};
    if (span_starts(given, span_of("/")))
        directory.given = path_parent(request->name);
    struct spans options = {0};
    struct span real_name;
    if (!respell_options(arena, directory, request->options, &options) ||
        !arena_join(arena, JOINED(span_of(SCRATCH_DIRECTORY), base), &real_name))
        return;
    request->options = options;
    request->real_name = real_name;
    if (works_there)
        request->cwd = span_of(SCRATCH_ROOT);
    if (keeps_name) {
        path_format(restored, "%s/", real);
    } else {
        path_copy(restored, given);
        request->name = real_name;
    }
}
