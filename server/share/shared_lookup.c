#include "server/share/shared_lookup.h"

#include <stdlib.h>

#include "server/base/alloc.h"
#include "server/base/table.h"
#include "server/share/open_bundles.h"
#include "server/share/remote.h"

/* The search for one key in one place. */
struct fetch {
    struct refcount refcount; /* held by each lookup, and by the fetch until it has ended */
    struct table_entry entry;
    struct digest id; /* of the key, the place and the trusted keys */
    struct waitlist waiters;
    char *trouble;
    bool ended;
    bool lingers; /* lookups may join even after the end, while any lookup holds the fetch */
};

static struct table joinable;

static void destroy(struct refcount *refcount)
{
    struct fetch *fetch = (struct fetch *)refcount;
    if (fetch->lingers)
        table_remove(&joinable, &fetch->entry);
    free(fetch->trouble);
    free(fetch);
}

static void on_fetched(void *owner, const struct error *trouble)
{
    struct fetch *fetch = owner;
    if (trouble)
        fetch->trouble = xstring(span_of(trouble->text));
    fetch->ended = true;
    if (!fetch->lingers)
        table_remove(&joinable, &fetch->entry);
    waitlist_wake(&fetch->waiters);
    release(fetch);
}

static void on_remote_reply(void *owner, const struct remote_reply *reply)
{
    on_fetched(owner, reply->trouble);
}

/* Returns a reference to the fetch of `key` from `place`. Sets `*fresh` if the fetch is new, and
 * the caller must start it. */
static struct fetch *join(const struct sharing *sharing, const struct digest *key,
                          struct spans place, bool *fresh)
{
    struct hasher hasher;
    hasher_begin(&hasher);
    hasher_add(&hasher, digest_span(key));
    hasher_field(&hasher, 't', sharing->trusted_keys);
    hasher_list(&hasher, 'p', place);
    struct digest id = hasher_end(&hasher);
    struct table_entry *entry = table_find(&joinable, digest_span(&id));
    *fresh = !entry;
    if (entry)
        return retain(CONTAINER_OF(entry, struct fetch, entry));
    struct fetch *fetch = NEW(struct fetch);
    fetch->refcount = (struct refcount){1, destroy};
    fetch->id = id;
    TAILQ_INIT(&fetch->waiters);
    table_add(&joinable, &fetch->entry, digest_span(&fetch->id));
    return retain(fetch);
}

static struct fetch *fetch_from_bundles(const struct sharing *sharing, const struct digest *key)
{
    if (!sharing->bundles.count)
        return NULL;
    bool fresh;
    struct fetch *fetch = join(sharing, key, sharing->bundles, &fresh);
    if (fresh)
        open_bundles_fetch(sharing, key, on_fetched, fetch);
    return fetch;
}

/* `remote` is NULL if the request has no store in this place. `url` is what the user has set. */
static struct fetch *fetch_from_store(struct shared_lookup *lookup, struct remote *remote,
                                      struct span url, unsigned steps, const struct digest *key,
                                      const struct sharing *sharing)
{
    bool is_prefetch = sharing->is_prediction;
    if (!remote && url.size)
        shared_lookup_note_trouble(lookup, "doing without the remote cache: this daemon has used "
                                           "too many; 'warmjit stop' makes way for another");
    if (!remote)
        return NULL;
    bool fresh;
    /* A real request never joins a prefetch, which may be queued behind others or refused. */
    const uintptr_t way[] = {(uintptr_t)remote, is_prefetch};
    struct span place = {(const char *)way, sizeof way};
    struct fetch *fetch = join(sharing, key, (struct spans){&place, 1}, &fresh);
    /* A rank that comes while another rank's request is still pending need not look again, because
     * claiming the lease does. */
    fetch->lingers = !is_prefetch;
    if (fresh && !is_prefetch)
        remote_ask(remote, sharing, steps, key, 0, on_remote_reply, fetch);
    else if (fresh && !remote_prefetch(remote, sharing, steps, key, on_remote_reply, fetch))
        on_fetched(fetch, NULL);
    return fetch;
}

bool shared_lookup_next(struct shared_lookup *lookup, const struct sharing *sharing,
                        const struct digest *key, struct waiter *waiter)
{
    struct fetch *fetch = NULL;
    const char *awaited = NULL;
    for (; (!fetch || fetch->ended) && lookup->next < PLACE_COUNT; lookup->next++) {
        if (lookup->next == PLACE_BUNDLES) {
            fetch = fetch_from_bundles(sharing, key);
            awaited = "a bundle";
        } else if (lookup->next == PLACE_REMOTE) {
            fetch = fetch_from_store(lookup, remote_for(sharing), sharing->remote,
                                     remote_fetch_steps(sharing), key, sharing);
            awaited = "the remote cache";
        } else {
            fetch = fetch_from_store(lookup, remote_upstream_for(sharing), sharing->upstream,
                                     EXCHANGE_FETCH, key, sharing);
            awaited = "the upstream cache";
        }
        lookup->fetches[lookup->next] = fetch;
    }
    if (!fetch || fetch->ended)
        return false;
    waitlist_park(&fetch->waiters, waiter, awaited);
    return true;
}

void shared_lookup_note_trouble(struct shared_lookup *lookup, const char *trouble)
{
    if (!lookup->trouble)
        lookup->trouble = xstring(span_of(trouble));
}

static const char *trouble_of(const struct shared_lookup *lookup)
{
    for (size_t i = 0; i < COUNT_OF(lookup->fetches); i++)
        if (lookup->fetches[i] && lookup->fetches[i]->trouble)
            return lookup->fetches[i]->trouble;
    return lookup->trouble;
}

char *shared_lookup_end(struct shared_lookup *lookup)
{
    const char *text = trouble_of(lookup);
    char *trouble = NULL;
    if (text)
        trouble = xstring(span_of(text));
    for (size_t i = 0; i < COUNT_OF(lookup->fetches); i++)
        release(lookup->fetches[i]);
    free(lookup->trouble);
    *lookup = (struct shared_lookup){0};
    return trouble;
}
