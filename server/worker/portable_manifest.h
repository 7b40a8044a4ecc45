/* Rewrites a manifest's paths to their portable form, and checks that each such path would
 * really move with its base directory.
 *
 * A path moves if the compiler reached the path from a "root": a directory that the request
 * tells the compiler to search, such as an -I directory or the source's own directory. A path
 * that the compiler reached in another way, as by an absolute #include, stays where it is when
 * the tree moves. */
#ifndef SERVER_WORKER_PORTABLE_MANIFEST_H
#define SERVER_WORKER_PORTABLE_MANIFEST_H

#include "server/manifest/manifest.h"
#include "server/worker/portability.h"

/* Returns a copy of `real` with portable paths, and adds the base directories that the paths are
 * in to `portability->used`. Rules portability out if a path might not move.
 * `makes_paths_absolute` is as in struct worker. `arena` is for temporary allocations. */
struct manifest portable_manifest(struct portability *portability, const struct manifest *real,
                                  bool makes_paths_absolute, msgpack_zone *arena);

#endif
