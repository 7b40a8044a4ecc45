#include "server/share/file/permissions.h"

#include <sys/xattr.h>
/* After glibc's header, which declares some of the same names. */
#include <linux/limits.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/files.h"
#include "server/base/alloc.h"

#define ACCESS_ACL "system.posix_acl_access"
#define DEFAULT_ACL "system.posix_acl_default"
#define NO_ID ((uint32_t)ACL_UNDEFINED_ID)

enum { ALL_RIGHTS = ACL_READ | ACL_WRITE | ACL_EXECUTE, OWNER_SHIFT = 6, GROUP_SHIFT = 3 };

/* An entry of an ACL, as its extended attribute has it. A list of grants is a buffer of these. It
 * has no ACL_MASK, since the mask has been applied to the rights. */
struct grant {
    uint16_t tag;
    uint16_t rights;
    uint32_t id;
};

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ &&
                   sizeof(struct grant) == sizeof(struct posix_acl_xattr_entry),
               "this struct is the attribute's bytes");

/* ---- Lists of grants. ---- */

static struct grant *grants_in(const struct buffer *list, size_t *count)
{
    *count = xspan(list).size / sizeof(struct grant);
    return (struct grant *)(void *)list->data;
}

static struct grant *find(const struct buffer *list, unsigned tag, uint32_t id)
{
    size_t count;
    struct grant *grants = grants_in(list, &count);
    for (size_t i = 0; i < count; i++)
        if (grants[i].tag == tag && grants[i].id == id)
            return &grants[i];
    return NULL;
}

static void set(struct buffer *list, unsigned tag, uint32_t id, unsigned rights)
{
    struct grant grant = {(uint16_t)tag, (uint16_t)(rights & ALL_RIGHTS), id};
    struct grant *old = find(list, tag, id);
    if (old)
        *old = grant;
    else
        buffer_append(list, &grant, sizeof grant);
}

/* The rights that a user whom `list` does not name has for certain, whatever their groups. */
static unsigned rights_of_anyone(const struct buffer *list)
{
    size_t count;
    const struct grant *grants = grants_in(list, &count);
    unsigned rights = ALL_RIGHTS;
    for (size_t i = 0; i < count; i++)
        if (grants[i].tag != ACL_USER_OBJ && grants[i].tag != ACL_USER)
            rights &= grants[i].rights;
    return rights;
}

static unsigned rights_of(const struct buffer *list, unsigned tag, uint32_t id)
{
    const struct grant *grant = find(list, tag, id);
    if (grant)
        return grant->rights;
    return rights_of_anyone(list);
}

/* Sets in `both` each user and group of `first`, with the rights that `second` gives them too. */
static void add_common(const struct buffer *first, const struct buffer *second, struct buffer *both)
{
    size_t count;
    const struct grant *grants = grants_in(first, &count);
    for (size_t i = 0; i < count; i++)
        set(both, grants[i].tag, grants[i].id,
            grants[i].rights & rights_of(second, grants[i].tag, grants[i].id));
}

/* ---- Reading the root's. ---- */

static void add_masked(struct span entries, struct buffer *list)
{
    struct buffer raw = {0};
    buffer_append(&raw, entries.data, entries.size);
    const struct grant *mask = find(&raw, ACL_MASK, NO_ID);
    size_t count;
    const struct grant *grants = grants_in(&raw, &count);
    for (size_t i = 0; i < count; i++) {
        unsigned rights = grants[i].rights;
        if (mask && grants[i].tag != ACL_USER_OBJ && grants[i].tag != ACL_OTHER)
            rights &= mask->rights;
        if (grants[i].tag != ACL_MASK)
            set(list, grants[i].tag, grants[i].id, rights);
    }
    buffer_free(&raw);
}

/* Leaves `list` empty if the directory has no such ACL. Fails with errno. */
static bool read_acl(const char *path, const char *name, struct buffer *list)
{
    const size_t header = sizeof(struct posix_acl_xattr_header);
    char *value = xcalloc(XATTR_SIZE_MAX, 1);
    ssize_t size = getxattr(path, name, value, XATTR_SIZE_MAX);
    int cause = errno;
    if (size > (ssize_t)header)
        add_masked((struct span){value + header, (size_t)size - header}, list);
    free(value);
    errno = cause;
    return size >= 0 || cause == ENODATA || cause == ENOTSUP || cause == ENOSYS;
}

bool permissions_read(struct permissions *permissions, const char *path, const struct stat *root,
                      struct error *error)
{
    struct buffer access = {0};
    struct buffer inherited = {0};
    bool ok = read_acl(path, ACCESS_ACL, &access) && read_acl(path, DEFAULT_ACL, &inherited);
    if (!ok)
        error_errno(error, ERROR_SERVICE, "cannot read its ACL");
    permissions_free(permissions);
    permissions->root = *root;
    permissions->has_acl = access.size || inherited.size;
    if (!access.size) {
        set(&access, ACL_USER_OBJ, NO_ID, root->st_mode >> OWNER_SHIFT);
        set(&access, ACL_GROUP_OBJ, NO_ID, root->st_mode >> GROUP_SHIFT);
        set(&access, ACL_OTHER, NO_ID, root->st_mode);
    }
    add_common(&access, &inherited, &permissions->grants);
    add_common(&inherited, &access, &permissions->grants);
    buffer_free(&access);
    buffer_free(&inherited);
    return ok;
}

void permissions_free(struct permissions *permissions)
{
    buffer_free(&permissions->grants);
}

bool permissions_let_group_write(const char *path, const struct stat *status)
{
    if (!(status->st_mode & S_IWGRP))
        return false;
    struct buffer access = {0};
    read_acl(path, ACCESS_ACL, &access);
    const struct grant *named = find(&access, ACL_GROUP, status->st_gid);
    bool may_write = rights_of(&access, ACL_GROUP_OBJ, NO_ID) & ACL_WRITE ||
                     (named && named->rights & ACL_WRITE);
    buffer_free(&access);
    return may_write;
}

bool permissions_are_inherited(const char *directory)
{
    return getxattr(directory, DEFAULT_ACL, NULL, 0) > 0;
}

/* ---- Giving them to what is new. ---- */

/* Whether a directory made at `path` will belong to the root's group from the start. */
static bool will_have_roots_group(const struct stat *root, const char *path)
{
    char parent[PATH_MAX];
    struct stat status;
    if (root->st_gid == getegid())
        return true;
    return root->st_mode & S_ISGID && path_copy(parent, path_directory(span_of(path))) &&
           stat(parent, &status) == 0 && status.st_mode & S_ISGID && status.st_gid == root->st_gid;
}

/* A chmod() by a user who is not in a directory's group takes away its setgid bit, so mkdir() has
 * to give the final mode. Where the kernel allows, this thread gets an empty umask of its own. */
int permissions_make_directory(const struct permissions *permissions, const char *path)
{
    const struct stat *root = &permissions->root;
    if (permissions->has_acl || !will_have_roots_group(root, path))
        return mkdir(path, S_IRWXU);
    if (root->st_mode & S_ISGID && unshare(CLONE_FS) == 0)
        umask(0);
    return mkdir(path, root->st_mode & (ACCESSPERMS | S_ISVTX));
}

/* The new file belongs to another group than the root does, and that group is to gain nothing. */
static void disown_group(const struct permissions *permissions, struct buffer *list)
{
    gid_t roots_group = permissions->root.st_gid;
    unsigned rights = rights_of(list, ACL_GROUP_OBJ, NO_ID);
    unsigned least = rights_of_anyone(list);
    set(list, ACL_GROUP_OBJ, NO_ID, least);
    if (!permissions->has_acl) {
        set(list, ACL_OTHER, NO_ID, least); /* the root's group now counts among the others */
        return;
    }
    const struct grant *named = find(list, ACL_GROUP, roots_group);
    if (named)
        rights |= named->rights;
    set(list, ACL_GROUP, roots_group, rights);
}

static int in_acl_order(const void *a, const void *b)
{
    const struct grant *first = a;
    const struct grant *second = b;
    if (first->tag != second->tag)
        return first->tag - second->tag;
    return (first->id > second->id) - (first->id < second->id);
}

static void write_acl(int fd, struct buffer *list, unsigned allowed)
{
    size_t count;
    unsigned mask = 0;
    struct grant *grants = grants_in(list, &count);
    for (size_t i = 0; i < count; i++) {
        grants[i].rights &= (uint16_t)allowed;
        if (grants[i].tag != ACL_USER_OBJ && grants[i].tag != ACL_OTHER)
            mask |= grants[i].rights;
    }
    /* Linux ignores an ACL whose mask is empty, and then a user who is denied by name is not. */
    set(list, ACL_MASK, NO_ID, mask | rights_of(list, ACL_OTHER, NO_ID));
    grants = grants_in(list, &count);
    qsort(grants, count, sizeof *grants, in_acl_order);

    struct buffer value = {0};
    struct posix_acl_xattr_header header = {POSIX_ACL_XATTR_VERSION};
    buffer_append(&value, &header, sizeof header);
    buffer_append(&value, list->data, list->size);
    fsetxattr(fd, ACCESS_ACL, xspan(&value).data, value.size, 0);
    buffer_free(&value);
}

static mode_t mode_of(const struct buffer *list, unsigned allowed)
{
    return (rights_of(list, ACL_USER_OBJ, NO_ID) & allowed) << OWNER_SHIFT |
           (rights_of(list, ACL_GROUP_OBJ, NO_ID) & allowed) << GROUP_SHIFT |
           (rights_of(list, ACL_OTHER, NO_ID) & allowed);
}

void permissions_apply(const struct permissions *permissions, int fd, bool is_directory)
{
    const struct stat *root = &permissions->root;
    struct stat status;
    if (fstat(fd, &status) != 0)
        return;
    struct buffer list = {0};
    buffer_append(&list, permissions->grants.data, permissions->grants.size);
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
            set(&list, ACL_USER, root->st_uid, rights_of(&list, ACL_USER_OBJ, NO_ID));
        if (special)
            fchmod(fd, special | S_IRWXU);
        write_acl(fd, &list, allowed);
    } else {
        /* The directory above may still hand down a default ACL that the root no longer has. */
        if (fgetxattr(fd, ACCESS_ACL, NULL, 0) > 0)
            fremovexattr(fd, ACCESS_ACL);
        mode_t mode = special | mode_of(&list, allowed);
        if ((status.st_mode & ALLPERMS) != mode)
            fchmod(fd, mode);
    }
    buffer_free(&list);
}
