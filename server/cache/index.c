#include "server/cache/index.h"

#include <assert.h>

#include "server/cache/admission.h"
#include "server/cache/index_load.h"

/* One request's search through the variants of a key. */
struct variant_search {
    const struct requester *requester;
    struct waiter *waiter; /* NULL once the waiter has been parked */
    struct buffer *why;
    struct path_query query;
    bool awaits_judgment;
};

static struct span trusted_keys_of(const struct requester *requester)
{
    return requester->request->sharing.trusted_keys;
}

/* Whether a variant whose manifest holds may be served. The first such request for a variant
 * completes the variant's admission. */
static bool is_admitted(struct variant *variant, struct variant_search *search)
{
    const char *objection = variant_objection(variant, trusted_keys_of(search->requester));
    if (objection) {
        search->why->size = 0;
        buffer_printf(search->why, "the cached entry (origin: %s) %s",
                      origin_name(variant->cached->provenance.origin), objection);
        return false;
    }
    if (variant->standing == VARIANT_UNJUDGED)
        admission_judge(variant, search->requester, search->waiter);
    switch (variant->standing) {
    case VARIANT_ORDINARY:
        return true;
    case VARIANT_UNJUDGED:
        search->awaits_judgment = true;
        search->waiter = NULL;
        break;
    case VARIANT_RETIRED:
        search->why->size = 0;
        buffer_printf(search->why, "%s", variant->why_retired);
        break;
    }
    return false;
}

/* The fast pass: finds a variant whose manifest is known to hold, without walking any manifest. */
static struct variant *find_current(const struct key_slot *slot, struct variant_search *search)
{
    struct variant *variant;
    TAILQ_FOREACH (variant, &slot->variants, link)
        if (variant_reveal(variant, search->requester->request) &&
            checked_manifest_is_current(variant->checked, search->requester) &&
            is_admitted(variant, search))
            break;
    return variant;
}

/* The slow pass: compares each manifest with the path table. Only the most recently used variant
 * gives the reason for a miss, and only if there is no reason yet. */
static struct variant *find_valid(const struct key_slot *slot, struct variant_search *search)
{
    struct buffer *why = NULL;
    if (!search->why->size)
        why = search->why;
    struct variant *variant;
    TAILQ_FOREACH (variant, &slot->variants, link) {
        if (!variant->checked)
            continue;
        enum validity validity =
            checked_manifest_validate(variant->checked, search->requester, &search->query, why);
        if (validity == MANIFEST_HOLDS && is_admitted(variant, search))
            break;
        why = NULL;
    }
    return variant;
}

/* Adds to `why` any entry that was fetched during the request, and refused for its signature. */
static void explain_refusal(const struct key_slot *slot, const struct requester *requester,
                            struct buffer *why)
{
    if (slot->refused.when <= requester->arrived || !trusted_keys_of(requester).size)
        return;
    if (why->size)
        buffer_printf(why, "; ");
    buffer_printf(why, "a shared entry (origin: %s) %s", origin_name(slot->refused.origin),
                  slot->refused.objection);
}

enum lookup index_find(const struct digest *key, const struct requester *requester,
                       struct waiter *waiter, struct cached_result **cached, struct buffer *why)
{
    struct key_slot *slot = slot_use(key);
    struct variant_search search = {.requester = requester, .waiter = waiter, .why = why};
    struct variant *variant = find_current(slot, &search);
    if (!variant)
        variant = find_valid(slot, &search);

    if (variant) {
        /* The search may have parked the waiter, and asked for checks, for another variant. */
        waiter_cancel(waiter);
        path_query_send(&search.query, NULL);
        if (!variant->cached) {
            index_load_result(variant, requester, waiter);
            return LOOKUP_PARKED;
        }
        assert(!waiter->list); /* or the request would be woken after its reply */
        assert(!variant_objection(variant, trusted_keys_of(requester)));
        variant_note_hit(variant);
        *cached = variant->cached;
        return LOOKUP_HIT;
    }
    if (path_query_send(&search.query, search.waiter) || search.awaits_judgment)
        return LOOKUP_PARKED;
    if (slot->writer_asked > requester->arrived) {
        explain_refusal(slot, requester, why);
        return LOOKUP_MISS;
    }
    index_load_variants(slot, requester, waiter);
    return LOOKUP_PARKED;
}
