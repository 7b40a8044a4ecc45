#include "server/share/file/permissions.h"

#include <sched.h>
#include <unistd.h>

#include "common/files.h"

enum { OWNER_SHIFT = 6, GROUP_SHIFT = 3 };

/* ---- Reading the root's permissions. ---- */

/* Sets in `both` each user and group of `first`, with only the rights that `second` gives too. */
static void add_common_rights(const struct acl *first, const struct acl *second, struct acl *both)
{
    ARRAY_FOREACH (const struct acl_grant, grant, first)
        acl_set(both, grant->tag, grant->id,
                grant->rights & acl_rights_of(second, grant->tag, grant->id));
}

bool permissions_read(struct permissions *permissions, const char *path, const struct stat *root,
                      struct error *error)
{
    struct acl access = {0};
    struct acl inherited = {0};
    bool ok = acl_read(path, ACCESS_ACL, &access) && acl_read(path, DEFAULT_ACL, &inherited);
    if (!ok)
        error_errno(error, ERROR_SERVICE, "cannot read its ACL");
    permissions_free(permissions);
    permissions->root = *root;
    permissions->has_acl = access.count || inherited.count;
    if (!access.count) {
        acl_set(&access, ACL_USER_OBJ, NO_ID, root->st_mode >> OWNER_SHIFT);
        acl_set(&access, ACL_GROUP_OBJ, NO_ID, root->st_mode >> GROUP_SHIFT);
        acl_set(&access, ACL_OTHER, NO_ID, root->st_mode);
    }
    add_common_rights(&access, &inherited, &permissions->grants);
    add_common_rights(&inherited, &access, &permissions->grants);
    ARRAY_FREE(&access);
    ARRAY_FREE(&inherited);
    return ok;
}

void permissions_free(struct permissions *permissions)
{
    ARRAY_FREE(&permissions->grants);
}

bool permissions_let_group_write(const char *path, const struct stat *status)
{
    if (!(status->st_mode & S_IWGRP))
        return false;
    struct acl access = {0};
    acl_read(path, ACCESS_ACL, &access);
    const struct acl_grant *named = acl_find(&access, ACL_GROUP, status->st_gid);
    bool may_write = acl_rights_of(&access, ACL_GROUP_OBJ, NO_ID) & ACL_WRITE ||
                     (named && named->rights & ACL_WRITE);
    ARRAY_FREE(&access);
    return may_write;
}

bool permissions_are_inherited(const char *directory)
{
    return acl_has_default(directory);
}

/* ---- Giving the permissions to new files and directories. ---- */

/* Whether a directory created at `path` will belong to the root's group from the start. */
static bool will_have_roots_group(const struct stat *root, const char *path)
{
    char parent[PATH_MAX];
    struct stat status;
    if (root->st_gid == getegid())
        return true;
    return root->st_mode & S_ISGID && path_copy(parent, path_directory(span_of(path))) &&
           stat(parent, &status) == 0 && status.st_mode & S_ISGID && status.st_gid == root->st_gid;
}

/* A chmod() by a user who is not in a directory's group clears the directory's setgid bit, so
 * mkdir() has to give the final mode. For that, this thread gets a private, empty umask where the
 * kernel allows. */
int permissions_make_directory(const struct permissions *permissions, const char *path)
{
    const struct stat *root = &permissions->root;
    if (permissions->has_acl || !will_have_roots_group(root, path))
        return mkdir(path, S_IRWXU);
    if (root->st_mode & S_ISGID && unshare(CLONE_FS) == 0)
        umask(0);
    return mkdir(path, root->st_mode & (ACCESSPERMS | S_ISVTX));
}

/* Adjusts `list` for a new file that belongs to another group than the root does, so that the
 * file's group gains no rights. */
static void disown_group(const struct permissions *permissions, struct acl *list)
{
    gid_t roots_group = permissions->root.st_gid;
    unsigned rights = acl_rights_of(list, ACL_GROUP_OBJ, NO_ID);
    unsigned least = acl_rights_of_anyone(list);
    acl_set(list, ACL_GROUP_OBJ, NO_ID, least);
    if (!permissions->has_acl) {
        acl_set(list, ACL_OTHER, NO_ID, least); /* the root's group now counts among the others */
        return;
    }
    const struct acl_grant *named = acl_find(list, ACL_GROUP, roots_group);
    if (named)
        rights |= named->rights;
    acl_set(list, ACL_GROUP, roots_group, rights);
}

static mode_t mode_of(const struct acl *list, unsigned allowed)
{
    return (acl_rights_of(list, ACL_USER_OBJ, NO_ID) & allowed) << OWNER_SHIFT |
           (acl_rights_of(list, ACL_GROUP_OBJ, NO_ID) & allowed) << GROUP_SHIFT |
           (acl_rights_of(list, ACL_OTHER, NO_ID) & allowed);
}

void permissions_apply(const struct permissions *permissions, int fd, bool is_directory)
{
    const struct stat *root = &permissions->root;
    struct stat status;
    if (fstat(fd, &status) != 0)
        return;
    struct acl list = {0};
    ARRAY_FOREACH (const struct acl_grant, grant, &permissions->grants)
        acl_set(&list, grant->tag, grant->id, grant->rights);
    if (status.st_gid != root->st_gid && fchown(fd, (uid_t)-1, root->st_gid) != 0)
        disown_group(permissions, &list);

    unsigned allowed = ACL_READ | ACL_WRITE;
    mode_t special = 0;
    if (is_directory) {
        allowed = ALL_RIGHTS;
        special = root->st_mode & (S_ISGID | S_ISVTX);
    }
    if (permissions->has_acl) {
        if (status.st_uid != root->st_uid)
            acl_set(&list, ACL_USER, root->st_uid, acl_rights_of(&list, ACL_USER_OBJ, NO_ID));
        if (special)
            fchmod(fd, special | S_IRWXU);
        acl_write(fd, &list, allowed);
    } else {
        /* The directory above may still hand down a default ACL that the root no longer has. */
        acl_remove(fd);
        mode_t mode = special | mode_of(&list, allowed);
        if ((status.st_mode & ALLPERMS) != mode)
            fchmod(fd, mode);
    }
    ARRAY_FREE(&list);
}
