/* Who may read and write what warmjit makes in a shared directory: no one whom its root does not
 * allow, whatever the umask.
 *
 * The root's mode says that, unless the root has POSIX ACLs. Its mode then shows the ACL's mask in
 * place of the group's rights, so each new file and directory gets an ACL too. That ACL grants only
 * what both the root's access ACL and its default ACL grant. These calls block. */
#ifndef SERVER_SHARE_FILE_PERMISSIONS_H
#define SERVER_SHARE_FILE_PERMISSIONS_H

#include <sys/stat.h>

#include "common/buffer.h"
#include "common/error.h"

/* A zeroed one is empty. */
struct permissions {
    struct stat root;
    bool has_acl;
    struct buffer grants; /* permissions.c's */
};

/* Replaces `permissions` with those of `path`, whose status is `root`. */
bool permissions_read(struct permissions *permissions, const char *path, const struct stat *root,
                      struct error *error);
void permissions_free(struct permissions *permissions);

/* Whether the group of `path` may write to it, which under an ACL its `status` does not show. */
bool permissions_let_group_write(const char *path, const struct stat *status);
/* Whether `directory` has a default ACL, which takes the place of the umask there. */
bool permissions_are_inherited(const char *directory);

/* As mkdir(), with a mode that lets in no one else before permissions_apply() has run. It may empty
 * the calling thread's umask, so it is for a store's own thread. */
int permissions_make_directory(const struct permissions *permissions, const char *path);
/* Sets the group, mode and ACL of a new file or directory. A failure leaves it less open. */
void permissions_apply(const struct permissions *permissions, int fd, bool is_directory);

#endif
