/* POSIX access control lists, read from and written to the extended attributes in which Linux keeps
 * them. permissions.c decides what to grant. The calls that take a path or a descriptor block. */
#ifndef SERVER_SHARE_FILE_ACL_H
#define SERVER_SHARE_FILE_ACL_H

#include <linux/posix_acl.h>

#include "common/array.h"

#define ACCESS_ACL "system.posix_acl_access"
#define DEFAULT_ACL "system.posix_acl_default"
/* The id of a grant whose tag names no user or group, such as ACL_OTHER. */
#define NO_ID ((uint32_t)ACL_UNDEFINED_ID)

enum { ALL_RIGHTS = ACL_READ | ACL_WRITE | ACL_EXECUTE };

/* An entry of an ACL, laid out as in the extended attribute. */
struct acl_grant {
    uint16_t tag;
    uint16_t rights;
    uint32_t id;
};

/* An ACL in memory has no ACL_MASK grant, because the mask has been applied to the rights. Free the
 * list with ARRAY_FREE(). */
struct acl ARRAY_OF(struct acl_grant);

/* Returns the grant with this tag and id, or NULL. */
struct acl_grant *acl_find(const struct acl *acl, unsigned tag, uint32_t id);
/* Adds a grant, or replaces the grant with the same tag and id. */
void acl_set(struct acl *acl, unsigned tag, uint32_t id, unsigned rights);
/* Returns the rights that a user whom `acl` does not name is sure to have, in whatever groups. */
unsigned acl_rights_of_anyone(const struct acl *acl);
/* Returns the rights of the grant with this tag and id, or else acl_rights_of_anyone(). */
unsigned acl_rights_of(const struct acl *acl, unsigned tag, uint32_t id);

/* Adds to `acl` the grants in the attribute `name` of `path`, which is ACCESS_ACL or DEFAULT_ACL.
 * Adds nothing if `path` has no such ACL. Fails with errno. */
bool acl_read(const char *path, const char *name, struct acl *acl);
bool acl_has_default(const char *directory);
/* Limits every grant of `acl` to the rights in `allowed`, adds a mask, and makes the result the
 * access ACL of `fd`. A failure is ignored. */
void acl_write(int fd, struct acl *acl, unsigned allowed);
/* Removes the access ACL of `fd`, if there is any. */
void acl_remove(int fd);

#endif
