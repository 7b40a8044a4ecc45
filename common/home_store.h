/* The home store: the remote cache of a user who has not set WARMJIT_REMOTE, and whose home
 * directory is on a network file system. The store is a shared directory (see file_address.h) that
 * only its owner may use, and that the daemons keep within the limits below.
 *
 * A client works out the store's path from the environment alone, and sends the path with each
 * request. The daemon looks at the file system, at its first miss and off the event loop. So a hit
 * never touches the home store. */
#ifndef COMMON_HOME_STORE_H
#define COMMON_HOME_STORE_H

#include <limits.h>
#include <sys/stat.h>

#include "common/error.h"

/* An entry takes a file and a directory, so a full store takes about 17,000 inodes. */
enum { HOME_STORE_MAX_BYTES = 1 << 30, HOME_STORE_MAX_ENTRIES = 8192 };

/* Sets `path` to where the home store would be, with no system call. Returns false if the
 * environment names no usable cache directory. */
bool home_store_place(char path[PATH_MAX]);
/* Likewise, but also returns false if WARMJIT_REMOTE is set, so that no entries go there. */
bool home_store_path(char path[PATH_MAX]);

/* The calls below block for as long as the file server does. */

/* Whether `path` is, or would be created, on a local file system. Other nodes could not see a store
 * there, so none is used. */
bool home_store_is_local(const char *path);
/* Fails, with the reason, unless `path` is a directory that only this user can write, or can be
 * created in a directory of this user's. Sets `*mode` to the directory's mode, or to 0 if the
 * directory has yet to be created. */
bool home_store_check(const char *path, mode_t *mode, struct error *error);

#endif
