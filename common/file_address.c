#include "common/file_address.h"

#include "common/url.h"

/* Returns the path of a file:// `url`, still percent-encoded, and without trailing slashes. */
static struct span path_in(struct span url)
{
    struct span path = span_from(url, strlen("file://"));
    if (span_starts(path, span_of("localhost/")))
        path = span_from(path, strlen("localhost"));
    while (path.size > 1 && path.data[path.size - 1] == '/')
        path.size--;
    return path;
}

void file_address_path(struct span url, char path[PATH_MAX])
{
    if (!url_decode(path, PATH_MAX, path_in(url)))
        path[0] = '\0'; /* names no file; find_fault() refuses such a URL */
}

bool shared_directory_check(const char *path, const struct stat *status, struct error *error)
{
    if (!S_ISDIR(status->st_mode))
        return error_set(error, ERROR_SERVICE, "%s is not a directory", path);
    if (status->st_mode & S_IWOTH)
        return error_set(error, ERROR_SERVICE,
                         "anyone may write to %s, and so choose the code that your GPU runs; run "
                         "chmod o-w on it, or name a directory below it",
                         path);
    return true;
}

static const char *find_fault(struct span url)
{
    struct span path = path_in(url);
    if (!span_starts(path, span_of("/")))
        return "has no absolute path after file://";
    if (path.size >= SHARED_PATH_LIMIT)
        return "has a path that is too long";
    char decoded[PATH_MAX];
    if (!url_decode(decoded, sizeof decoded, path))
        return "has a NUL (%00) in its path; write %25 for a percent sign";
    return NULL;
}

const struct address_form file_address = {
    .schemes = (const char *const[]){"file", NULL},
    .syntax = "file:///DIRECTORY",
    .find_fault = find_fault,
};
