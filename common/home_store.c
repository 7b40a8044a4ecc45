#include "common/home_store.h"

#include <stdlib.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "common/file_address.h"
#include "common/files.h"
#include "common/settings.h"

/* warmjit may create .cache/warmjit/shared, but never a home directory. */
enum { MAX_LEVELS_TO_CREATE = 3 };

bool home_store_place(char path[PATH_MAX])
{
    const char *base = getenv("XDG_CACHE_HOME");
    const char *below = "/warmjit/shared";
    if (!base || base[0] != '/') {
        base = getenv("HOME");
        below = "/.cache/warmjit/shared";
    }
    if (!base || base[0] != '/' || strlen(base) + strlen(below) >= SHARED_PATH_LIMIT)
        return false;
    strcpy(stpcpy(path, base), below);
    return true;
}

bool home_store_path(char path[PATH_MAX])
{
    return !setting_text(SETTING_REMOTE) && home_store_place(path);
}

/* Cuts the last name off the absolute `path`. Returns false if `path` is the root. */
static bool go_to_parent(char *path)
{
    char *slash = strrchr(path, '/');
    if (!slash || !path[1])
        return false;
    if (slash == path)
        slash++;
    *slash = '\0';
    return true;
}

bool home_store_is_local(const char *path)
{
    char nearest[PATH_MAX];
    struct statfs status;
    path_copy(nearest, span_of(path));
    while (statfs(nearest, &status) != 0)
        if ((errno != ENOENT && errno != ENOTDIR && errno != EACCES) || !go_to_parent(nearest))
            return false;
    return filesystem_is_local(status.f_type);
}

static bool check_owner(const char *path, const struct stat *status, struct error *error)
{
    if (!S_ISDIR(status->st_mode))
        return error_set(error, ERROR_SERVICE, "%s is not a directory", path);
    if (status->st_uid != geteuid())
        return error_set(error, ERROR_SERVICE, "%s belongs to another user (uid %u)", path,
                         status->st_uid);
    return true;
}

/* Checks the directory in which the missing `path` would be created. Under sudo, HOME may name
 * another user's home, where a directory of root's would lock that user out. */
static bool check_nearest_parent(const char *path, struct error *error)
{
    char parent[PATH_MAX];
    struct stat status;
    path_copy(parent, span_of(path));
    for (unsigned level = 0; level < MAX_LEVELS_TO_CREATE && go_to_parent(parent); level++) {
        if (stat(parent, &status) == 0)
            return check_owner(parent, &status, error);
        if (errno != ENOENT)
            break;
    }
    return error_errno(error, ERROR_SERVICE, "cannot use %s", parent);
}

bool home_store_check(const char *path, mode_t *mode, struct error *error)
{
    struct stat status;
    *mode = 0;
    if (lstat(path, &status) != 0) {
        if (errno == ENOENT)
            return check_nearest_parent(path, error);
        return error_errno(error, ERROR_SERVICE, "cannot use %s", path);
    }
    *mode = status.st_mode;
    if (!check_owner(path, &status, error))
        return false;
    if (status.st_mode & (S_IWGRP | S_IWOTH))
        return error_set(error, ERROR_SERVICE,
                         "other users may write to %s, and so choose the code that your GPU runs; "
                         "remove that directory",
                         path);
    return true;
}
