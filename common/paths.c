#include "common/paths.h"

#include <errno.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

bool path_format(char out[PATH_MAX], const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(out, PATH_MAX, format, arguments);
    va_end(arguments);
    if (size >= 0 && size < PATH_MAX)
        return true;
    errno = ENAMETOOLONG;
    return false;
}

bool path_copy(char out[PATH_MAX], struct span path)
{
    return path_format(out, "%.*s", SPAN_ARG(path));
}

bool path_absolute(char out[PATH_MAX], const char *path)
{
    char cwd[PATH_MAX];
    if (path[0] == '/')
        return path_format(out, "%s", path);
    if (!getcwd(cwd, sizeof cwd))
        return false;
    if (strcmp(cwd, "/") == 0)
        cwd[0] = '\0';
    return path_format(out, "%s/%s", cwd, path);
}

bool path_temporary(char out[PATH_MAX], const char *path)
{
    /* The name includes the host, because ranks on several nodes may write the same path at once,
     * and may have the same process id. */
    static atomic_uint serial;
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    return path_format(out, "%.*s.warmjit.%s.%d.%u", SPAN_ARG(path_directory(span_of(path))), host,
                       getpid(), serial++);
}

struct span path_directory(struct span path)
{
    while (path.size && path.data[path.size - 1] != '/')
        path.size--;
    return path;
}

struct span path_parent(struct span path)
{
    struct span directory = path_directory(path);
    if (directory.size)
        directory.size--;
    return directory;
}

struct span path_base(struct span path)
{
    return span_from(path, path_directory(path).size);
}

struct span path_extension(struct span path)
{
    struct span base = path_base(path);
    if (!base.size)
        return base;
    const char *dot = memrchr(base.data, '.', base.size);
    if (!dot)
        return span_from(base, base.size);
    return span_from(base, (size_t)(dot - base.data));
}

bool path_is_under(struct span path, struct span directory)
{
    while (directory.size && directory.data[directory.size - 1] == '/')
        directory.size--;
    return span_starts(path, directory) &&
           (path.size == directory.size || path.data[directory.size] == '/');
}
