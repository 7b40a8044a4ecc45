#include "client/program/executable.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/files.h"
#include "common/loaded.h"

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

struct span executable_read_start(const char *path, char start[EXECUTABLE_START_SIZE])
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return span_of("");
    ssize_t size = read(fd, start, EXECUTABLE_START_SIZE);
    close(fd);
    if (size < 0)
        return span_of("");
    return (struct span){start, (size_t)size};
}

/* Linkers put the loader's path straight after the program headers. */
bool executable_takes_preloads(const char *path)
{
    struct stat status;
    struct loaded loader;
    const void *in_loader = (void *)getauxval(AT_BASE); /* NOLINT(performance-no-int-to-ptr) */
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_mode & (S_ISUID | S_ISGID) || !loaded_at(in_loader, &loader))
        return false;
    char bytes[EXECUTABLE_START_SIZE];
    struct span start = executable_read_start(path, bytes);
    return span_starts(start, span_of(ELFMAG)) && span_contains(start, loader.path);
}
