/* What realpath() makes of a path, in a form that a manifest can hold. GCC puts the real paths of
 * system headers in depfiles, messages and __FILE__, so a link that is pointed elsewhere can change
 * a result even if it leads to the same file.
 *
 * The directories that the path and the real path start with in common are left out. So the digest
 * stays the same when a whole tree moves, and tells real paths apart for any one path. */
#ifndef SERVER_MANIFEST_REAL_PATH_H
#define SERVER_MANIFEST_REAL_PATH_H

#include "common/span.h"

/* Stored in manifests: never renumber. Every other value is a digest. */
enum { REAL_PATH_UNKNOWN = 0, REAL_PATH_SAME = 1 };

/* Both arguments are absolute. */
uint64_t real_path_digest(struct span path, struct span real);
/* The same for a `path` that is open as `fd`. It asks the kernel, and not the file system. */
uint64_t real_path_digest_of_fd(const char *path, int fd);

#endif
