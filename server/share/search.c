#include "server/share/search.h"

#include <stdlib.h>

#include "server/base/alloc.h"
#include "server/base/table.h"
#include "server/share/remote.h"
#include "server/share/shelf.h"

struct look {
    struct shared shared; /* held by each search, and by the look itself while it is under way */
    struct table_entry entry;
    struct digest id; /* of the key and the place */
    struct waitlist waiters;
    char *trouble;
};

static struct table under_way;

static void destroy(struct shared *shared)
{
    free(((struct look *)shared)->trouble);
    free(shared);
}

static void on_looked(void *owner, const struct error *trouble)
{
    struct look *look = owner;
    look->trouble = trouble ? xstring(span_of(trouble->text)) : NULL;
    table_remove(&under_way, &look->entry);
    waitlist_wake(&look->waiters);
    release(look);
}

static void on_remote_reply(void *owner, const struct remote_reply *reply)
{
    on_looked(owner, reply->trouble);
}

/* Sets `fresh` if the caller is to start it. */
static struct look *join(const struct digest *key, struct spans place, bool *fresh)
{
    struct hasher hasher;
    hasher_begin(&hasher);
    hasher_add(&hasher, digest_span(key));
    hasher_list(&hasher, 'p', place);
    struct digest id = hasher_end(&hasher);
    struct table_entry *entry = table_find(&under_way, digest_span(&id));
    *fresh = !entry;
    if (entry)
        return retain(CONTAINER_OF(entry, struct look, entry));
    struct look *look = NEW(struct look);
    look->shared = (struct shared){1, destroy};
    look->id = id;
    TAILQ_INIT(&look->waiters);
    table_add(&under_way, &look->entry, digest_span(&look->id));
    return retain(look);
}

static struct look *look_in_bundles(const struct sharing *sharing, const struct digest *key)
{
    bool fresh = false;
    struct look *look = sharing->bundles.count ? join(key, sharing->bundles, &fresh) : NULL;
    if (fresh)
        shelf_fetch(sharing->bundles, key, on_looked, look);
    return look;
}

static struct look *look_in_remote(const struct sharing *sharing, const struct digest *key)
{
    struct span url = sharing->remote;
    struct remote *remote = url.size ? remote_get(url) : NULL;
    bool fresh = false;
    struct look *look = remote ? join(key, (struct spans){&url, 1}, &fresh) : NULL;
    if (fresh)
        remote_ask(remote, REDIS_FETCH, key, 0, on_remote_reply, look);
    return look;
}

bool search_further(struct search *search, const struct sharing *sharing, const struct digest *key,
                    struct waiter *waiter)
{
    struct look *look = NULL;
    for (; !look && search->next < SEARCH_OVER; search->next++)
        look = search->looks[search->next] =
            (search->next == SEARCH_BUNDLES ? look_in_bundles : look_in_remote)(sharing, key);
    if (look)
        waitlist_park(&look->waiters, waiter);
    return look;
}

char *search_end(struct search *search)
{
    char *trouble = NULL;
    for (size_t i = 0; i < COUNT_OF(search->looks); i++) {
        if (search->looks[i] && search->looks[i]->trouble && !trouble)
            trouble = xstring(span_of(search->looks[i]->trouble));
        release(search->looks[i]);
    }
    *search = (struct search){0};
    return trouble;
}
