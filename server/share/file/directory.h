/* The directories of a shared store on a file system. store.c keeps entries in the directories, and
 * lease.c keeps leases there. common/file_address.h gives the layout.
 *
 * A network file system caches attributes, and also caches that a name was absent. But listing a
 * directory always gives fresh names. So all that a node needs to learn is encoded in the names
 * within a key's directory. */
#ifndef SERVER_SHARE_FILE_DIRECTORY_H
#define SERVER_SHARE_FILE_DIRECTORY_H

#include "common/file_address.h"
#include "server/base/table.h"
#include "server/share/file/permissions.h"
#include "server/share/shared_store.h"

struct file_store {
    struct shared_store store;
    char root[PATH_MAX];  /* empty until the first file_store_enter() */
    bool is_private;      /* the root must be this user's alone */
    bool ran_out_of_room; /* a write has met a full disk or quota; see file_store_fail_to_write() */
    bool takes_no_entries; /* the home store has given room back, and is not to fill it again */
    /* The root's, as of the last file_store_enter() with `create`. */
    struct permissions permissions;
    /* The root's ACL lets some users write, but not the root's group; as of the last
     * file_store_enter(). */
    bool acl_bars_group;
    /* 60 random bits, which tell this daemon's file names from other daemons'. */
    uint64_t self;
    uint64_t serial;      /* counts this daemon's temporary files */
    struct table held;    /* this daemon's leases */
    struct table holders; /* what is known of other daemons' clocks */
};

/* In every function below, `directory` is the directory of a key. */

/* Checks that the store's root is usable, and sets `directory` to the directory of `key`. Pass
 * `create` before creating anything: the call then creates a missing root, and reads the root's
 * permissions. Without `create`, a missing root fails with errno ENOENT. */
bool file_store_enter(struct file_store *files, const struct digest *key, bool create,
                      char directory[PATH_MAX], struct error *error);
/* Whether the group of `path` has write access that the root's ACL does not allow. Release 0.2
 * created such files and directories, because it took the ACL's mask for the group's rights. */
bool file_store_is_too_open(const struct file_store *files, const char *path,
                            const struct stat *status);
/* Sets `directory` to the directory of `key`, with no check. file_store_enter() must have run. */
void file_store_name(const struct file_store *files, const struct digest *key,
                     char directory[PATH_MAX]);
/* Creates `directory` and its parents. That also makes a network file system forget that the
 * directories were absent. */
bool file_store_make_directory(struct file_store *files, const char *directory,
                               struct error *error);
/* Sets `error` from errno, for a write that has failed, and notes a lack of room. Returns false. */
bool file_store_fail_to_write(struct file_store *files, struct error *error);
/* Appends each name in `directory` to `names`, followed by a NUL. A missing directory counts as
 * empty. */
bool file_store_list(const char *directory, struct buffer *names, struct error *error);
/* Creates the file `name`, which must not exist. Returns a descriptor for writing, which the caller
 * closes; or -1 with errno. */
int file_store_create(const struct file_store *files, const char *directory, const char *name);
/* Removes the file `name`. Returns false with errno on failure, also if there was no such file. */
bool file_store_remove(const char *directory, const char *name);

#endif
