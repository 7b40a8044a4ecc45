#include "common/programs.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/files.h"
#include "common/settings.h"

/* A build directory always has bin/ and lib/ side by side, whatever the installed layout is. */
#define BUILT_LIB_TO_BIN "../bin"
#define BUILT_BIN_TO_LIB "../lib"

/* Sets `path` to directory/below/name, and returns whether that file can be executed. */
static bool find_in_directory(char path[PATH_MAX], struct span directory, const char *below,
                              const char *name)
{
    return directory.size && path_format(path, "%.*s/%s/%s", SPAN_ARG(directory), below, name) &&
           access(path, X_OK) == 0;
}

/* Looks for the program `name` beside `file`, and then, in case `file` is a library, in the
 * matching directory of programs. */
static bool find_near_file(char path[PATH_MAX], const char *file, const char *name)
{
    char real[PATH_MAX];
    if (!file || !strchr(file, '/') || !realpath(file, real))
        return false;
    struct span directory = path_directory(span_of(real));
    return find_in_directory(path, directory, ".", name) ||
           find_in_directory(path, directory, WARMJIT_LIB_TO_BIN, name) ||
           find_in_directory(path, directory, BUILT_LIB_TO_BIN, name);
}

static bool find_program(const char *name, char path[PATH_MAX])
{
    static const char anchor;
    const char *chosen = setting_text(SETTING_BINDIR);
    if (chosen)
        return find_in_directory(path, span_of(chosen), ".", name);
    Dl_info self;
    if ((dladdr(&anchor, &self) && find_near_file(path, self.dli_fname, name)) ||
        find_near_file(path, "/proc/self/exe", name))
        return true;
    for (struct span rest = span_of(getenv("PATH")); rest.size;)
        if (find_in_directory(path, span_cut(&rest, ':'), ".", name))
            return true;
    return find_in_directory(path, span_of(WARMJIT_INSTALL_BINDIR), ".", name);
}

bool programs_find(const char *name, char path[PATH_MAX], struct error *error)
{
    char found[PATH_MAX];
    if (find_program(name, found) && realpath(found, path))
        return true;
    return error_set(error, ERROR_SERVICE,
                     "cannot find %s; set WARMJIT_BINDIR to the directory that holds it", name);
}

bool programs_prefix(char path[PATH_MAX])
{
    char daemon[PATH_MAX];
    if (!find_program("warmjitd", daemon))
        return false;
    return path_format(path, "%.*s..", SPAN_ARG(path_directory(span_of(daemon))));
}

bool programs_library(const char *name, char path[PATH_MAX], struct error *error)
{
    char own[PATH_MAX];
    if (!realpath("/proc/self/exe", own))
        return error_errno(error, ERROR_SERVICE, "cannot find %s: cannot read /proc/self/exe",
                           name);
    struct span directory = path_directory(span_of(own));
    char installed[PATH_MAX];
    char built[PATH_MAX];
    path_format(installed, "%.*s" WARMJIT_BIN_TO_LIB "/%s", SPAN_ARG(directory), name);
    path_format(built, "%.*s" BUILT_BIN_TO_LIB "/%s", SPAN_ARG(directory), name);
    if (realpath(installed, path) || realpath(built, path))
        return true;
    return error_errno(error, ERROR_SERVICE, "cannot find %s", installed);
}
