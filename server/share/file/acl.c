#include "server/share/file/acl.h"

#include <errno.h>
#include <sys/xattr.h>
/* After glibc's header, which declares some of the same names. */
#include <linux/limits.h>
#include <linux/posix_acl_xattr.h>

#include "server/base/alloc.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ &&
                   sizeof(struct acl_grant) == sizeof(struct posix_acl_xattr_entry),
               "this struct is the attribute's bytes");

struct acl_grant *acl_find(const struct acl *acl, unsigned tag, uint32_t id)
{
    ARRAY_FOREACH (struct acl_grant, grant, acl)
        if (grant->tag == tag && grant->id == id)
            return grant;
    return NULL;
}

void acl_set(struct acl *acl, unsigned tag, uint32_t id, unsigned rights)
{
    struct acl_grant grant = {(uint16_t)tag, (uint16_t)(rights & ALL_RIGHTS), id};
    struct acl_grant *old = acl_find(acl, tag, id);
    if (old)
        *old = grant;
    else
        XARRAY_PUSH(acl, grant);
}

unsigned acl_rights_of_anyone(const struct acl *acl)
{
    unsigned rights = ALL_RIGHTS;
    ARRAY_FOREACH (const struct acl_grant, grant, acl)
        if (grant->tag != ACL_USER_OBJ && grant->tag != ACL_USER)
            rights &= grant->rights;
    return rights;
}

unsigned acl_rights_of(const struct acl *acl, unsigned tag, uint32_t id)
{
    const struct acl_grant *grant = acl_find(acl, tag, id);
    if (grant)
        return grant->rights;
    return acl_rights_of_anyone(acl);
}

static bool is_subject_to_mask(const struct acl_grant *grant)
{
    return grant->tag != ACL_USER_OBJ && grant->tag != ACL_OTHER;
}

/* Adds the grants of `raw` to `acl`, with the mask of `raw` applied. */
static void add_masked(const struct acl *raw, struct acl *acl)
{
    const struct acl_grant *mask = acl_find(raw, ACL_MASK, NO_ID);
    ARRAY_FOREACH (const struct acl_grant, grant, raw) {
        unsigned rights = grant->rights;
        if (mask && is_subject_to_mask(grant))
            rights &= mask->rights;
        if (grant->tag != ACL_MASK)
            acl_set(acl, grant->tag, grant->id, rights);
    }
}

bool acl_read(const char *path, const char *name, struct acl *acl)
{
    const size_t header = sizeof(struct posix_acl_xattr_header);
    char *value = xcalloc(XATTR_SIZE_MAX, 1);
    ssize_t size = getxattr(path, name, value, XATTR_SIZE_MAX);
    int cause = errno;
    if (size > (ssize_t)header) {
        struct acl raw = {.items = (void *)(value + header),
                          .count = ((size_t)size - header) / sizeof(struct acl_grant)};
        add_masked(&raw, acl);
    }
    free(value);
    errno = cause;
    return size >= 0 || cause == ENODATA || cause == ENOTSUP || cause == ENOSYS;
}

bool acl_has_default(const char *directory)
{
    return getxattr(directory, DEFAULT_ACL, NULL, 0) > 0;
}

/* The kernel wants the grants sorted by tag, and then by id. */
static int compare_grants(const void *a, const void *b)
{
    const struct acl_grant *first = a;
    const struct acl_grant *second = b;
    if (first->tag != second->tag)
        return first->tag - second->tag;
    if (first->id < second->id)
        return -1;
    return first->id > second->id;
}

void acl_write(int fd, struct acl *acl, unsigned allowed)
{
    unsigned mask = 0;
    ARRAY_FOREACH (struct acl_grant, grant, acl) {
        grant->rights &= (uint16_t)allowed;
        if (is_subject_to_mask(grant))
            mask |= grant->rights;
    }
    /* Linux ignores an ACL whose mask is empty, and a user who is denied by name would then get the
     * rights of ACL_OTHER. So the mask includes those rights. */
    acl_set(acl, ACL_MASK, NO_ID, mask | acl_rights_of(acl, ACL_OTHER, NO_ID));
    qsort(acl->items, acl->count, sizeof *acl->items, compare_grants);

    struct buffer value = {0};
    struct posix_acl_xattr_header header = {POSIX_ACL_XATTR_VERSION};
    buffer_append(&value, &header, sizeof header);
    buffer_append(&value, acl->items, acl->count * sizeof *acl->items);
    fsetxattr(fd, ACCESS_ACL, xspan(&value).data, value.size, 0);
    buffer_free(&value);
}

void acl_remove(int fd)
{
    if (fgetxattr(fd, ACCESS_ACL, NULL, 0) > 0)
        fremovexattr(fd, ACCESS_ACL);
}
