#include "common/file_address.h"

#include <unistd.h>

#include "common/files.h"

enum { ROOM_FOR_NAMES = 256 };

static struct span path_in(struct span url)
{
    struct span path = span_from(url, strlen("file://"));
    if (span_starts(path, span_of("localhost/")))
        path = span_from(path, strlen("localhost"));
    while (path.size > 1 && path.data[path.size - 1] == '/')
        path.size--;
    return path;
}

/* A shell writes file://$PWD as it is, and a library writes %20 for a space. So a name that seems
 * to have such an escape is taken as it stands only if it is there. */
void file_address_path(struct span url, char path[PATH_MAX])
{
    struct span text = path_in(url);
    const char *last = memrchr(text.data, '%', text.size);
    struct span rest = span_from(text, last ? (size_t)(last - text.data) : 0);
    struct span ending = span_cut(&rest, '/');
    path_copy(path, (struct span){text.data, (size_t)(ending.data - text.data) + ending.size});
    if (!last || access(path, F_OK) == 0 || !url_decode(path, PATH_MAX, text))
        path_copy(path, text);
}

bool shared_directory_check(const char *path, const struct stat *status, struct error *error)
{
    if (!S_ISDIR(status->st_mode))
        return error_set(error, ERROR_SERVICE, "%s is not a directory", path);
    return !(status->st_mode & S_IWOTH) ||
           error_set(error, ERROR_SERVICE,
                     "anyone may write to %s, and so choose the code that your GPU runs; run "
                     "chmod o-w on it, or name a directory below it",
                     path);
}

static const char *find_fault(struct span url)
{
    struct span path = path_in(url);
    if (!span_starts(path, span_of("/")))
        return "has no absolute path after file://";
    return path.size < PATH_MAX - ROOM_FOR_NAMES ? NULL : "has a path that is too long";
}

const struct address_form file_address = {
    .schemes = (const char *const[]){"file", NULL},
    .syntax = "file:///DIRECTORY",
    .find_fault = find_fault,
};
