/* The permissions of what warmjit creates in a shared directory. Whatever the umask, a new file or
 * directory lets in nobody whom the store's root does not allow.
 *
 * Usually the root's mode says who is allowed. But if the root has POSIX ACLs, its mode shows the
 * ACL's mask in place of the group's rights, so each new file and directory gets an ACL too. That
 * ACL grants only what both the root's access ACL and the root's default ACL grant. All calls
 * block. */
#ifndef SERVER_SHARE_FILE_PERMISSIONS_H
#define SERVER_SHARE_FILE_PERMISSIONS_H

#include <sys/stat.h>

#include "common/error.h"
#include "server/share/file/acl.h"

/* The permissions of a store's root. A zeroed struct is empty. */
struct permissions {
    struct stat root;
    bool has_acl;
    struct acl grants; /* the rights to give to new files; from the mode if the root has no ACL */
};

/* Replaces `permissions` with the permissions of `path`, whose stat() result is `root`. The caller
 * calls permissions_free() even after a failure. */
bool permissions_read(struct permissions *permissions, const char *path, const struct stat *root,
                      struct error *error);
void permissions_free(struct permissions *permissions);

/* Whether the group that owns `path` has write access. Under an ACL, `status` alone does not
 * tell. */
bool permissions_let_group_write(const char *path, const struct stat *status);
/* Whether `directory` has a default ACL, which takes the place of the umask there. */
bool permissions_are_inherited(const char *directory);

/* Like mkdir(), with a mode that lets in nobody extra before permissions_apply() has run. Call this
 * only on a store's own thread, because the call may clear the thread's umask. */
int permissions_make_directory(const struct permissions *permissions, const char *path);
/* Sets the group, mode and ACL of the new file or directory `fd`. A failure can only leave `fd`
 * less open than intended. */
void permissions_apply(const struct permissions *permissions, int fd, bool is_directory);

#endif
