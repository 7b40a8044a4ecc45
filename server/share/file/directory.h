/* The directories of a shared store on a file system. store.c keeps entries in them, and lease.c
 * leases. common/file_address.h has the layout.
 *
 * A network file system remembers attributes, and that a name was absent. So all that is to be
 * learnt is in the names within a key's directory, which listing it always gets afresh. */
#ifndef SERVER_SHARE_FILE_DIRECTORY_H
#define SERVER_SHARE_FILE_DIRECTORY_H

#include "common/file_address.h"
#include "server/base/table.h"
#include "server/share/file/permissions.h"
#include "server/share/shared_store.h"

struct file_store {
    struct shared_store store;
    char root[PATH_MAX];            /* empty until it is first needed */
    struct permissions permissions; /* the root's, as of the last entry to write */
    bool acl_bars_group; /* the root's ACL lets some write, but not its group; as of the last entry
                          */
    uint64_t self;       /* 60 random bits, to tell this daemon's names from any other's */
    uint64_t serial;
    struct table held;    /* this daemon's leases */
    struct table holders; /* what is known of other daemons' clocks */
};

/* In all of these, `directory` is a key's. */

/* Checks the root, and sets `directory`. Pass `create` before making anything: it makes a missing
 * root, and reads the root's permissions. Without it, a missing root fails with errno ENOENT. */
bool file_store_enter(struct file_store *files, const struct digest *key, bool create,
                      char directory[PATH_MAX], struct error *error);
/* Whether the group of `path` may write to it, though the root's ACL does not allow that. Release
 * 0.2 made such files and directories, by taking the ACL's mask for the group's rights. */
bool file_store_is_too_open(const struct file_store *files, const char *path,
                            const struct stat *status);
/* Only sets `directory`, once the root has been checked. */
void file_store_name(const struct file_store *files, const struct digest *key,
                     char directory[PATH_MAX]);
/* Makes it, and those above it. That also ends any memory of their absence. */
bool file_store_make_directory(const struct file_store *files, const char *directory,
                               struct error *error);
/* Appends each name with a NUL. A missing directory has none. */
bool file_store_list(const char *directory, struct buffer *names, struct error *error);
/* Creates a file that must not exist. Returns a descriptor for writing, or -1 with errno. */
int file_store_create(const struct file_store *files, const char *directory, const char *name);
/* Returns false, with errno, also if it was not there. */
bool file_store_remove(const char *directory, const char *name);

#endif
