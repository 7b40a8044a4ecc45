#include "client/lib/find_library.h"

#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/files.h"
#include "common/hash.h"
#include "common/programs.h"

#define SITE_PACKAGES "lib/python3*/*-packages"

struct search {
    const struct compiler *compiler;
    char *found; /* PATH_MAX bytes */
};

/* Looks for a readable file that matches the glob `pattern` below `directory`, which is taken
 * literally. Stores the match with the highest version in `search->found`. This function and the
 * in_...() functions return whether a library was found. */
static bool match_pattern(const struct search *search, struct span directory, const char *pattern)
{
    struct buffer full = {0};
    for (size_t i = 0; i < directory.size; i++) {
        if (strchr("*?[\\", directory.data[i]))
            buffer_printf(&full, "\\");
        buffer_printf(&full, "%c", directory.data[i]);
    }
    buffer_printf(&full, "/%s", pattern);
    glob_t matches = {0};
    const char *best = NULL;
    if (!full.failed && glob(full.data, GLOB_NOSORT, NULL, &matches) == 0)
        for (size_t i = 0; i < matches.gl_pathc; i++)
            if (access(matches.gl_pathv[i], R_OK) == 0 &&
                (!best || strverscmp(matches.gl_pathv[i], best) > 0))
                best = matches.gl_pathv[i];
    bool found = best && path_absolute(search->found, best);
    globfree(&matches);
    buffer_free(&full);
    return found;
}

/* Looks for each of the library's names in directory/below. `below` is a glob that is empty or ends
 * in a slash. */
static bool in_directory(const struct search *search, struct span directory, const char *below)
{
    char pattern[PATH_MAX];
    for (const char *const *name = search->compiler->library_names; *name; name++)
        if (path_format(pattern, "%s%s", below, *name) && match_pattern(search, directory, pattern))
            return true;
    return false;
}

/* Looks in the usual library folders of the installation prefix/below. */
static bool in_prefix(const struct search *search, struct span prefix, const char *below)
{
    static const char *const folders[] = {"lib64/", "lib/", "lib/*-linux-gnu/", "targets/*/lib/"};
    char pattern[PATH_MAX];
    for (size_t i = 0; i < COUNT_OF(folders) && prefix.data; i++)
        if (path_format(pattern, "%s%s", below, folders[i]) &&
            in_directory(search, prefix, pattern))
            return true;
    return false;
}

/* Looks in the compiler's Python wheels. `packages` is a glob for a site-packages directory below
 * `prefix`. */
static bool in_wheels(const struct search *search, struct span prefix, const char *packages)
{
    char pattern[PATH_MAX];
    for (const char *const *folder = search->compiler->wheel_folders; *folder && prefix.size;
         folder++)
        if (path_format(pattern, "%s/%s/lib/", packages, *folder) &&
            in_directory(search, prefix, pattern))
            return true;
    return false;
}

static struct span nonempty_variable(const char *name)
{
    const char *text = getenv(name);
    if (!text || !*text)
        return (struct span){0};
    return span_of(text);
}

/* Returns the installation prefix of the first `program` on PATH, stored in `room`, or an absent
 * span. */
static struct span prefix_of_program(const char *program, char room[PATH_MAX])
{
    for (struct span rest = nonempty_variable("PATH"); rest.size;) {
        struct span directory = span_cut(&rest, ':');
        if (path_format(room, "%.*s/%s", SPAN_ARG(directory), program) && access(room, X_OK) == 0 &&
            path_format(room, "%.*s/..", SPAN_ARG(directory)))
            return span_of(room);
    }
    return (struct span){0};
}

static bool search_everywhere(const struct search *search)
{
    const struct compiler *compiler = search->compiler;
    char room[PATH_MAX];
    for (const char *const *name = compiler->home_variables; *name; name++)
        if (in_prefix(search, nonempty_variable(*name), ""))
            return true;
    if (in_prefix(search, nonempty_variable("CONDA_PREFIX"), "") ||
        (programs_prefix(room) &&
         in_wheels(search, span_of(room), "..")) || /* if warmjit is installed as a wheel */
        in_wheels(search, nonempty_variable("VIRTUAL_ENV"), SITE_PACKAGES) ||
        in_wheels(search, nonempty_variable("CONDA_PREFIX"), SITE_PACKAGES) ||
        in_wheels(search, prefix_of_program("python3", room), SITE_PACKAGES) ||
        in_wheels(search, nonempty_variable("HOME"), ".local/" SITE_PACKAGES))
        return true;
    for (struct span rest = nonempty_variable("LD_LIBRARY_PATH"); rest.size;) {
        struct span directory = span_cut(&rest, ':');
        if (directory.size && !span_contains(directory, "stubs") &&
            in_directory(search, directory, ""))
            return true;
    }
    if (in_prefix(search, prefix_of_program(compiler->driver, room), ""))
        return true;
    for (const char *const *home = compiler->usual_homes; *home; home++)
        if (in_prefix(search, span_of(""), *home))
            return true;
    /* Last, a toolkit that an administrator, or `make`, has put in warmjit's own prefix. */
    return programs_prefix(room) && in_prefix(search, span_of(room), "toolkits/*/");
}

static uint64_t hash_variables(const struct compiler *compiler)
{
    static const char *const names[] = {"CONDA_PREFIX", "VIRTUAL_ENV"};
    uint64_t hash = HASH_SEED;
    for (const char *const *name = compiler->home_variables; *name; name++)
        hash = hash_byte(hash_bytes(hash, nonempty_variable(*name)), 0);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        hash = hash_byte(hash_bytes(hash, nonempty_variable(names[i])), 0);
    return hash;
}

static bool cannot_load(const struct search *search, const char *chosen, struct error *error)
{
    return error_errno(error, ERROR_TOOLCHAIN, "cannot load %s: %s", search->compiler->title,
                       chosen);
}

/* Resolves a path that the user has given: a library, a directory of libraries, or a toolkit's
 * prefix. */
static bool find_chosen(const struct search *search, const char *chosen, struct error *error)
{
    if (!span_contains(path_base(span_of(chosen)), ".so")) {
        if (in_directory(search, span_of(chosen), "") || in_prefix(search, span_of(chosen), ""))
            return true;
        struct stat status;
        if (stat(chosen, &status) == 0 && S_ISDIR(status.st_mode))
            return error_set(error, ERROR_TOOLCHAIN, "cannot load %s: there is no %s in %s",
                             search->compiler->title, search->compiler->library_names[0], chosen);
        if (access(chosen, R_OK) != 0)
            return cannot_load(search, chosen, error);
    }
    if (!path_absolute(search->found, chosen))
        return cannot_load(search, chosen, error);
    return true;
}

bool find_library(const struct compiler *compiler, const char *chosen, struct found_library *found,
                  struct error *error)
{
    const struct search search = {compiler, found->path};
    if (!chosen)
        chosen = setting_text(compiler->library_setting);
    if (chosen) {
        found->variables = 0;
        return find_chosen(&search, chosen, error);
    }
    uint64_t variables = hash_variables(compiler);
    if (found->variables == variables)
        return true;
    found->variables = 0;
    if (!search_everywhere(&search))
        return error_set(error, ERROR_TOOLCHAIN,
                         "cannot load %s: %s not found in %s, CONDA_PREFIX, Python's wheels or the "
                         "usual places",
                         compiler->title, compiler->library_names[0], compiler->home_variables[0]);
    found->variables = variables;
    return true;
}
