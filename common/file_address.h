/* A directory that nodes share, as WARMJIT_REMOTE names it, and the names in it:
 *
 *     DIR/1/KK/KEY/MANIFEST     an entry; both are digests in hex, and KK starts KEY
 *     DIR/1/KK/KEY/new.*        one that is being written
 *     DIR/1/KK/KEY/lease.*      see server/share/file/lease.h
 *     DIR/1/KK/KEY/alive.*
 *
 * These calls look at the file system, and so may block. */
#ifndef COMMON_FILE_ADDRESS_H
#define COMMON_FILE_ADDRESS_H

#include <limits.h>
#include <sys/stat.h>

#include "common/remote_address.h"

#define SHARED_FORMAT "1"
#define SHARED_NEW "new."
#define SHARED_LEASE "lease."
#define SHARED_ALIVE "alive."

/* `url` has been checked. */
void file_address_path(struct span url, char path[PATH_MAX]);
/* Refuses what is no directory, and one that anyone may write. */
bool shared_directory_check(const char *path, const struct stat *status, struct error *error);

#endif
