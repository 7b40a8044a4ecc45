/* The file:// form of WARMJIT_REMOTE, which names a directory that nodes share, and the layout of
 * that directory:
 *
 *     DIR/1/KK/KEY/MANIFEST     an entry; KEY and MANIFEST are digests in hex, and KK starts KEY
 *     DIR/1/KK/KEY/new.*        an entry that is still being written
 *     DIR/1/KK/KEY/lease.*      see server/share/file/lease.h
 *     DIR/1/KK/KEY/alive.*
 *     DIR/warmjit-history/      only if DIR is private; see server/history/directory.h
 *
 * In the address, a % followed by two hex digits stands for that byte, as in any URL. Every other
 * character stands for itself, so that a shell's file://$PWD works. */
#ifndef COMMON_FILE_ADDRESS_H
#define COMMON_FILE_ADDRESS_H

#include <limits.h>
#include <sys/stat.h>

#include "common/remote_address.h"

/* A shared directory's path is shorter than this, which leaves room for the names of entries. */
enum { SHARED_PATH_LIMIT = PATH_MAX - 256 };

#define SHARED_FORMAT "1"
#define SHARED_NEW "new."
#define SHARED_LEASE "lease."
#define SHARED_ALIVE "alive."

/* Sets `path` to the directory that `url` names. `url` must have passed remote_address_check(). */
void file_address_path(struct span url, char path[PATH_MAX]);
/* Fails if `status`, the stat() of `path`, shows no directory, or a directory that anyone may
 * write. */
bool shared_directory_check(const char *path, const struct stat *status, struct error *error);

#endif
