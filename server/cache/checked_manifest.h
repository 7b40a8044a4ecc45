/* A manifest in memory, and the check of whether the manifest still holds: whether each path is as
 * the compiler saw it.
 *
 * Entries that read the same headers share one checked manifest. The checked manifest remembers for
 * which directories, and when, it last held. So while no watched path changes, the check costs one
 * comparison, and no walk through the dependencies. For the loop's thread. */
#ifndef SERVER_CACHE_CHECKED_MANIFEST_H
#define SERVER_CACHE_CHECKED_MANIFEST_H

#include "protocol/request.h"
#include "server/base/alloc.h"
#include "server/cache/path_table.h"

struct checked_manifest;

/* What a worker has reported about the compiler of a request. */
struct toolchain_facts {
    const char *title;            /* such as "NVRTC 13.0" */
    const struct manifest *files; /* the compiler's libraries; NULL if the caller compiles */
};

/* The request on whose behalf a manifest is checked. Dependencies are resolved in `cwd` and
 * `base_dirs`, and only a check that began after `arrived` counts. */
struct requester {
    struct span cwd;
    struct spans base_dirs;
    moment arrived;
    const struct request *request;           /* NULL when checking a toolchain's files */
    const struct toolchain_facts *toolchain; /* only index_find() needs this */
};

enum validity { MANIFEST_HOLDS, MANIFEST_STALE, MANIFEST_UNCHECKED };

/* Returns the checked manifest with the digest `id`, for the caller to release(). Takes ownership
 * of `manifest`, whose encoding has that digest. */
struct checked_manifest *checked_manifest_adopt(const struct digest *id, struct manifest *manifest);
/* Likewise for an encoded manifest. Returns NULL if the bytes are malformed. */
struct checked_manifest *checked_manifest_decode(struct span encoded);

const struct digest *checked_manifest_id(const struct checked_manifest *checked);
const struct manifest *checked_manifest_contents(const struct checked_manifest *checked);

/* The fast check alone: returns true if the manifest is already known to hold for `requester`. */
bool checked_manifest_is_current(const struct checked_manifest *checked,
                                 const struct requester *requester);
/* The full check. MANIFEST_UNCHECKED means that the states of some paths are not known, and that
 * those paths have been added to `query`. For MANIFEST_STALE, the reason is appended to `why`,
 * unless that is NULL. */
enum validity checked_manifest_validate(struct checked_manifest *checked,
                                        const struct requester *requester, struct path_query *query,
                                        struct buffer *why);

/* Gives the path table the digests in a stamped manifest, so that the daemon need not hash the
 * files again. `cwd` is the directory of the compile. */
void manifest_seed_paths(const struct manifest *stamped, struct span cwd);
/* Returns the bytes of memory that all checked manifests hold. */
size_t checked_manifests_footprint(void);
/* Returns how many paths all checked manifests name. A path counts once for each manifest. */
size_t checked_manifests_path_count(void);

#endif
