/* A manifest in memory, and the question "does it still hold?".
 *
 * Results that read the same headers share one claim. It remembers where it was last found to hold,
 * so that while no watched path changes, the answer costs a comparison and no walk of its facts. */
#ifndef SERVER_CACHE_CLAIM_H
#define SERVER_CACHE_CLAIM_H

#include "protocol/request.h"
#include "server/base/alloc.h"
#include "server/cache/lookups.h"

struct claim;

/* Who is asking: facts are resolved in `cwd`, and checked no earlier than `arrived`. */
struct asker {
    struct span cwd;
    moment arrived;
    /* For suspects.h: */
    const struct request *request;
    unsigned exposures; /* its compiler's; see enum exposure */
};

enum judgement { CLAIM_HOLDS, CLAIM_REFUTED, CLAIM_UNKNOWN };

/* Both return a reference for the caller to release(). `id` is the digest of the manifest's
 * encoding. claim_adopt() takes `manifest`; claim_decode() returns NULL if the bytes are none. */
struct claim *claim_adopt(const struct digest *id, struct manifest *manifest);
struct claim *claim_decode(struct span encoded);

const struct digest *claim_id(const struct claim *claim);
const struct manifest *claim_manifest(const struct claim *claim);

/* The fast path alone: true if it is known to hold. */
bool claim_is_proven(const struct claim *claim, const struct asker *asker);
/* When the answer is CLAIM_UNKNOWN, what is missing has been added to `inquiry`. When it is
 * CLAIM_REFUTED, `why`, if given, gets the reason in words. */
enum judgement claim_judge(struct claim *claim, const struct asker *asker, struct inquiry *inquiry,
                           struct buffer *why);

/* Passes the digests in a stamped manifest, made in `cwd`, to the lookups table. */
void claims_seed(const struct manifest *stamped, struct span cwd);
/* Bytes held by all claims. */
size_t claims_footprint(void);

#endif
