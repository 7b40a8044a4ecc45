#include "client/nvcc/scratch.h"

#include <dirent.h>
#include <sys/stat.h>
#include <time.h>

#include "common/files.h"

enum { FRESH_SECONDS = 600, HEX_WORD = 8, RANDOM_ENDING = 6 };

#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define DIGITS "0123456789"

/* As in a UUID or a hash. Words and dates lack either a digit or a letter. */
static bool has_hex_word(const char *name)
{
    for (size_t length; *name; name += length + (name[length] != '\0')) {
        length = strcspn(name, "-_.");
        if (length >= HEX_WORD && strspn(name, DIGITS "abcdef") == length &&
            strspn(name, DIGITS) < length && strcspn(name, DIGITS) < length)
            return true;
    }
    return false;
}

/* Such as "kernels" or "run_2". */
static bool is_word_and_number(const char *text)
{
    text += strspn(text, LOWER "_-.");
    return !text[strspn(text, DIGITS)];
}

static bool looks_random(const char *name, mode_t mode)
{
    size_t length = strlen(name);
    bool is_private = (mode & ACCESSPERMS) == S_IRWXU; /* as mkdtemp() makes them */
    return has_hex_word(name) ||
           (strncmp(name, "tmp", strlen("tmp")) == 0 && length >= strlen("tmp") + RANDOM_ENDING) ||
           (is_private && length >= RANDOM_ENDING && !is_word_and_number(name));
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
        alone = !strcmp(name, ".") || !strcmp(name, "..") || span_is(source, name) ||
                span_is(path_base(command->output), name) ||
                span_is(path_base(command->depfile), name);
    }
    closedir(listing);
    return alone;
}

struct span nvcc_scratch_directory(const struct nvcc_command *command, const char *real_name)
{
    struct span directory = path_directory(span_of(real_name));
    struct span source = path_base(span_of(real_name));
    char path[PATH_MAX];
    struct stat status;
    directory.size--;
    /* A depfile would have a space in another way than the log. */
    bool applies = span_equal(source, path_base(command->source)) && path_copy(path, directory) &&
                   !(command->depfile.data && span_contains(command->source, " ")) &&
                   stat(path, &status) == 0 && status.st_mtime > time(NULL) - FRESH_SECONDS &&
                   looks_random(path_base(span_of(path)).data, status.st_mode) &&
                   holds_only_own_files(path, command, source);
    return applies ? directory : (struct span){0};
}
