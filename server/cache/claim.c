#include "server/cache/claim.h"

#include <stdlib.h>

#include "common/files.h"
#include "server/base/table.h"
#include "server/cache/watch.h"

/* Enough for every rank of a node to have a working directory of its own. */
enum { PROOF_LIMIT = 1024 };

/* What is known of the claim in one directory. */
struct proof {
    struct table_entry entry;
    struct pending pending; /* the checks that it was last found to need */
    moment latest;          /* the last arrival of any who have asked */
    moment at;              /* it held then */
    moment until; /* for requests that arrived before this; ALWAYS, if every path is watched */
    char cwd[];
};

struct claim {
    struct shared shared;
    struct table_entry entry;
    struct digest id;
    struct manifest *manifest;
    bool anywhere; /* no fact depends on the working directory */
    struct table proofs;
};

static struct table claims;
static size_t footprint;

static void forget_proofs(struct claim *claim)
{
    TABLE_FOREACH (struct proof, proof, &claim->proofs) {
        table_remove(&claim->proofs, proof);
        free(proof);
    }
}

static void destroy(struct shared *shared)
{
    struct claim *claim = (struct claim *)shared;
    table_remove(&claims, &claim->entry);
    footprint -= claim->manifest->footprint;
    forget_proofs(claim);
    free(claim->manifest);
    free(claim);
}

static struct claim *find(const struct digest *id)
{
    struct table_entry *entry = table_find(&claims, digest_span(id));
    return entry ? retain(CONTAINER_OF(entry, struct claim, entry)) : NULL;
}

struct claim *claim_adopt(const struct digest *id, struct manifest *manifest)
{
    struct claim *claim = find(id);
    if (claim) {
        free(manifest);
        return claim;
    }
    claim = NEW(struct claim);
    claim->shared = (struct shared){1, destroy};
    claim->id = *id;
    claim->manifest = manifest;
    claim->anywhere = !manifest->directory;
    for (size_t i = 0; i < manifest->count; i++)
        claim->anywhere &= manifest->facts[i].path[0] == '/';
    table_add(&claims, &claim->entry, digest_span(&claim->id));
    footprint += manifest->footprint;
    return claim;
}

struct claim *claim_decode(struct span encoded)
{
    struct digest id = digest_of(encoded);
    struct claim *claim = find(&id);
    struct manifest *manifest = claim ? NULL : manifest_decode(encoded);
    return manifest ? claim_adopt(&id, manifest) : claim;
}

const struct digest *claim_id(const struct claim *claim)
{
    return &claim->id;
}

const struct manifest *claim_manifest(const struct claim *claim)
{
    return claim->manifest;
}

static struct span proof_key(const struct claim *claim, const struct asker *asker)
{
    return claim->anywhere ? span_of("") : asker->cwd;
}

bool claim_is_proven(const struct claim *claim, const struct asker *asker)
{
    const struct proof *proof = table_find(&claim->proofs, proof_key(claim, asker));
    return proof && asker->arrived < proof->until && watch_quiet_since(proof->at);
}

static struct proof *proof_for(struct claim *claim, const struct asker *asker)
{
    struct span cwd = proof_key(claim, asker);
    struct proof *proof = table_find(&claim->proofs, cwd);
    if (!proof) {
        if (table_count(&claim->proofs) == PROOF_LIMIT)
            forget_proofs(claim);
        proof = xcalloc(sizeof *proof + cwd.size, 1);
        memcpy(proof->cwd, cwd.data, cwd.size);
        table_add(&claim->proofs, proof, (struct span){proof->cwd, cwd.size});
    }
    return proof;
}

/* The result lasts until the next call. */
static struct span locate(const struct fact *fact, struct span cwd)
{
    static struct buffer joined;
    if (fact->path[0] == '/')
        return span_of(fact->path);
    joined.size = 0;
    buffer_append(&joined, cwd.data, cwd.size);
    buffer_append(&joined, "/", !span_is(cwd, "/"));
    buffer_append(&joined, fact->path, strlen(fact->path));
    return xspan(&joined);
}

static enum judgement refute(struct buffer *why, const struct fact *fact, const char *mismatch)
{
    if (why)
        buffer_printf(why, "%s %s %s", fact->seen.kind == PATH_DIRECTORY ? "directory" : "header",
                      fact->path, mismatch);
    return CLAIM_REFUTED;
}

static enum judgement judge_facts(struct claim *claim, const struct asker *asker,
                                  const struct sighting **now, struct buffer *why)
{
    const struct manifest *manifest = claim->manifest;
    moment until = ALWAYS;
    bool complete = true;
    for (size_t i = 0; i < manifest->count; i++) {
        const struct fact *fact = &manifest->facts[i];
        now[i] = lookups_get(locate(fact, asker->cwd), fact->seen.hashed, asker->arrived, &until);
        const char *mismatch = now[i] ? fact_mismatch(fact, now[i], manifest->timed) : NULL;
        if (mismatch)
            return refute(why, fact, mismatch);
        complete &= now[i] != NULL;
    }
    if (!complete)
        return CLAIM_UNKNOWN;
    const struct fact *relinked = manifest_relinked(manifest, now);
    if (relinked)
        return refute(why, relinked, "has become, or ceased to be, a link to another header");
    struct proof *proof = proof_for(claim, asker);
    proof->at = moment_next();
    proof->until = until;
    return CLAIM_HOLDS;
}

/* The latest arrival lacks all that the others do, so one round serves everyone waiting. */
static void ask_for_all(const struct claim *claim, struct proof *proof, struct span cwd,
                        struct inquiry *inquiry)
{
    const struct manifest *manifest = claim->manifest;
    for (const struct fact *fact = manifest->facts; fact < manifest->facts + manifest->count;
         fact++) {
        struct span path = locate(fact, cwd);
        if (!lookups_get(path, fact->seen.hashed, proof->latest, &(moment){0}))
            lookups_ask(inquiry, path, fact->seen.hashed);
    }
    proof->pending = lookups_pending(inquiry);
}

enum judgement claim_judge(struct claim *claim, const struct asker *asker, struct inquiry *inquiry,
                           struct buffer *why)
{
    const struct manifest *manifest = claim->manifest;
    if (claim_is_proven(claim, asker))
        return CLAIM_HOLDS;
    if (manifest->directory && !span_is(asker->cwd, manifest->directory)) {
        if (why)
            buffer_printf(why, "it was compiled with the headers of another directory, %s",
                          manifest->directory);
        return CLAIM_REFUTED;
    }
    struct proof *proof = proof_for(claim, asker);
    proof->latest = asker->arrived > proof->latest ? asker->arrived : proof->latest;
    if (lookups_rejoin(inquiry, proof->pending))
        return CLAIM_UNKNOWN;
    const struct sighting **now = xcalloc(manifest->count, sizeof(const struct sighting *));
    enum judgement judgement = judge_facts(claim, asker, now, why);
    if (judgement == CLAIM_UNKNOWN)
        ask_for_all(claim, proof, asker->cwd, inquiry);
    free(now);
    return judgement;
}

void claims_seed(const struct manifest *stamped, struct span cwd)
{
    for (size_t i = 0; i < stamped->count; i++)
        lookups_seed(locate(&stamped->facts[i], cwd), &stamped->facts[i].seen);
}

size_t claims_footprint(void)
{
    return footprint;
}
