/* Tells which user this process really is. geteuid() alone is not enough: in a user namespace, as
 * under Pyxis or `apptainer --fakeroot`, every user may appear as root, and the preloaded library
 * of fakeroot(1) makes up the answers of geteuid() and stat(). So these functions ask the kernel
 * directly. */
#ifndef COMMON_USER_H
#define COMMON_USER_H

#include <stdbool.h>
#include <sys/stat.h>

/* Returns the effective uid, as numbered in this process's user namespace. */
uid_t user_id(void);
/* Like fstatat() from the working directory. */
bool user_stat(const char *path, int flags, struct stat *status);
/* Returns whether this user owns `path`, whose status is from user_stat(). */
bool user_owns(const char *path, const struct stat *status);
/* Returns whether this process is in a user namespace that renumbers or hides any users. If so,
 * sets `*outer` to this user's uid in the parent namespace, or to 0 if this user has no mapping. */
bool user_is_remapped(uid_t *outer);
/* Returns the uid that tells this user from others who appear as the same user: the uid in the
 * parent namespace if users are renumbered, and otherwise user_id(). */
uid_t user_outer_id(void);

#endif
