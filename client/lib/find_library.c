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

/* `directory` is taken literally, and `pattern` is not. Of several matches, takes the newest
 * version. */
static bool match(const struct search *search, struct span directory, const char *pattern)
{
    struct buffer full = {0};
    for (size_t i = 0; i < directory.size; i++)
        buffer_printf(&full, strchr("*?[\\", directory.data[i]) ? "\\%c" : "%c", directory.data[i]);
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

/* `below` is a pattern that is empty or ends in a slash. */
static bool in_directory(const struct search *search, struct span directory, const char *below)
{
    char pattern[PATH_MAX];
    for (const char *const *name = search->compiler->library_names; *name; name++)
        if (path_format(pattern, "%s%s", below, *name) && match(search, directory, pattern))
            return true;
    return false;
}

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

/* `packages` is a pattern for a site-packages directory below `prefix`. */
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

static struct span variable(const char *name)
{
    const char *text = getenv(name);
    return span_of(text && *text ? text : NULL);
}

/* The prefix of the first `program` on PATH; or no span. */
static struct span prefix_of(const char *program, char room[PATH_MAX])
{
    for (struct span rest = variable("PATH"); rest.size;) {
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
        if (in_prefix(search, variable(*name), ""))
            return true;
    if (in_prefix(search, variable("CONDA_PREFIX"), "") ||
        (programs_prefix(room) &&
         in_wheels(search, span_of(room), "..")) || /* warmjit is a wheel too */
        in_wheels(search, variable("VIRTUAL_ENV"), SITE_PACKAGES) ||
        in_wheels(search, variable("CONDA_PREFIX"), SITE_PACKAGES) ||
        in_wheels(search, prefix_of("python3", room), SITE_PACKAGES) ||
        in_wheels(search, variable("HOME"), ".local/" SITE_PACKAGES))
        return true;
    for (struct span rest = variable("LD_LIBRARY_PATH"); rest.size;) {
        struct span directory = span_cut(&rest, ':');
        if (directory.size && !span_contains(directory, "stubs") &&
            in_directory(search, directory, ""))
            return true;
    }
    if (in_prefix(search, prefix_of(compiler->driver, room), ""))
        return true;
    for (const char *const *home = compiler->usual_homes; *home; home++)
        if (in_prefix(search, span_of(""), *home))
            return true;
    /* Where a site, or `make`, has put a toolkit for this installation. */
    return programs_prefix(room) && in_prefix(search, span_of(room), "toolkits/*/");
}

static uint64_t hash_variables(const struct compiler *compiler)
{
    static const char *const names[] = {"CONDA_PREFIX", "VIRTUAL_ENV"};
    uint64_t hash = HASH_SEED;
    for (const char *const *name = compiler->home_variables; *name; name++)
        hash = hash_byte(hash_bytes(hash, variable(*name)), 0);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        hash = hash_byte(hash_bytes(hash, variable(names[i])), 0);
    return hash;
}

bool find_library(const struct compiler *compiler, const char *chosen, struct found_library *found,
                  struct error *error)
{
    const struct search search = {compiler, found->path};
    chosen = chosen ? chosen : setting_text(compiler->library_setting);
    if (chosen) {
        found->variables = 0;
        if (span_contains(path_base(span_of(chosen)), ".so"))
            return path_absolute(found->path, chosen) ||
                   error_errno(error, ERROR_TOOLCHAIN, "cannot load %s: %s", compiler->title,
                               chosen);
        if (in_directory(&search, span_of(chosen), "") || in_prefix(&search, span_of(chosen), ""))
            return true;
        struct stat status;
        if (stat(chosen, &status) == 0 && S_ISDIR(status.st_mode))
            return error_set(error, ERROR_TOOLCHAIN, "cannot load %s: there is no %s in %s",
                             compiler->title, compiler->library_names[0], chosen);
        return (access(chosen, R_OK) == 0 && path_absolute(found->path, chosen)) ||
               error_errno(error, ERROR_TOOLCHAIN, "cannot load %s: %s", compiler->title, chosen);
    }
    uint64_t variables = hash_variables(compiler);
    if (found->variables == variables)
        return true;
    found->variables = search_everywhere(&search) ? variables : 0;
    return found->variables ||
           error_set(error, ERROR_TOOLCHAIN,
                     "cannot load %s: %s not found in %s, CONDA_PREFIX, Python's wheels or the "
                     "usual places",
                     compiler->title, compiler->library_names[0], compiler->home_variables[0]);
}
