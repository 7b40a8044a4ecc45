/* A manifest in memory, and the question "does it still hold?".
 *
 * Results that read the same headers share one of these. It remembers where it was last found to
 * hold, so that while no watched path changes, the answer costs a comparison and no walk of its
 * dependencies. */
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
    unsigned exposures;           /* see enum exposure */
};

/* Who is asking: dependencies are resolved in `cwd` and `base_dirs`, and checked no earlier than
 * `arrived`. */
struct requester {
    struct span cwd;
    struct spans base_dirs;
    moment arrived;
    /* For index.h and suspects.h: */
    const struct request *request;
    const struct toolchain_facts *toolchain;
};

enum validity { MANIFEST_HOLDS, MANIFEST_STALE, MANIFEST_UNCHECKED };

/* Both return a reference for the caller to release(). `id` is the digest of the manifest's
 * encoding. checked_manifest_adopt() takes `manifest`; checked_manifest_decode() returns NULL if
 * the bytes are none. */
struct checked_manifest *checked_manifest_adopt(const struct digest *id, struct manifest *manifest);
struct checked_manifest *checked_manifest_decode(struct span encoded);

const struct digest *checked_manifest_id(const struct checked_manifest *checked);
const struct manifest *checked_manifest_contents(const struct checked_manifest *checked);

/* The fast path alone: true if it is known to hold. */
bool checked_manifest_is_current(const struct checked_manifest *checked,
                                 const struct requester *requester);
/* When the answer is MANIFEST_UNCHECKED, what is missing has been added to `query`. When it is
 * MANIFEST_STALE, `why`, if given, gets the reason in words. */
enum validity checked_manifest_validate(struct checked_manifest *checked,
                                        const struct requester *requester, struct path_query *query,
                                        struct buffer *why);

/* Passes the digests in a stamped manifest, made in `cwd`, to the path table. */
void manifest_seed_paths(const struct manifest *stamped, struct span cwd);
/* Bytes held by all checked manifests. */
size_t checked_manifests_footprint(void);
/* How many paths they name, counting again those that several do. */
size_t checked_manifests_path_count(void);

#endif
