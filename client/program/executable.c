#include "client/program/executable.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/files.h"

static bool is_executable_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

bool executable_find(const char *name, bool (*should_skip)(const char *path), char path[PATH_MAX])
{
    if (strchr(name, '/'))
        return path_format(path, "%s", name) && access(path, X_OK) == 0;
    for (struct span rest = span_of(getenv("PATH")); rest.size;) {
        struct span directory = span_cut(&rest, ':');
        while (directory.size > 1 && directory.data[directory.size - 1] == '/')
            directory.size--;
        if (!directory.size)
            directory = span_of(".");
        if (!path_format(path, "%.*s/%s", SPAN_ARG(directory), name) || !is_executable_file(path))
            continue;
        if (!should_skip || !should_skip(path))
            return true;
    }
    errno = ENOENT;
    return false;
}
