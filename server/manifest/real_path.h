/* A digest of what realpath() returns for a path, small enough for a manifest. GCC puts the real
 * paths of system headers in depfiles, messages and __FILE__. So redirecting a symbolic link can
 * change a result, even if the link still leads to the same file.
 *
 * The leading directories that the path and the real path have in common are left out. So the
 * digest stays the same when a whole tree moves, but still tells the real paths of a given path
 * apart. */
#ifndef SERVER_MANIFEST_REAL_PATH_H
#define SERVER_MANIFEST_REAL_PATH_H

#include "common/span.h"

/* Stored in manifests: never renumber. Every other value is a digest. */
enum { REAL_PATH_UNKNOWN = 0, REAL_PATH_SAME = 1 };

/* Returns the digest for `path`, whose real path is `real`. Both paths are absolute. */
uint64_t real_path_digest(struct span path, struct span real);
/* Returns the digest for `path`, which is open as `fd`; or REAL_PATH_UNKNOWN. The real path comes
 * from /proc, so the file system is not asked. */
uint64_t real_path_digest_of_fd(const char *path, int fd);

#endif
