#include "server/share/shared_lookup.h"

#include <stdlib.h>

#include "server/base/alloc.h"
#include "server/base/table.h"
#include "server/share/open_bundles.h"
#include "server/share/remote.h"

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
        open_bundles_fetch(sharing->bundles, key, on_looked, look);
    return look;
}

static struct look *look_in_remote(struct search *search, struct span url, const struct digest *key)
{
    search->wants_remote = url.size;
    search->remote = url.size ? remote_get(url) : NULL;
    if (!search->remote)
        return NULL;
    search->troubles = remote_troubles(search->remote, &(const struct error *){0});
    bool fresh;
    struct look *look = join(key, (struct spans){&url, 1}, &fresh);
    if (fresh)
        remote_ask(search->remote, REDIS_FETCH, key, 0, on_remote_reply, look);
    return look;
}

bool search_further(struct search *search, const struct sharing *sharing, const struct digest *key,
                    struct waiter *waiter)
{
    struct look *look = NULL;
    for (; !look && search->next < SEARCH_OVER; search->next++)
        look = search->looks[search->next] = search->next == SEARCH_BUNDLES
                                                 ? look_in_bundles(sharing, key)
                                                 : look_in_remote(search, sharing->remote, key);
    if (look)
        waitlist_park(&look->waiters, waiter);
    return look;
}

static const char *trouble_of(const struct search *search)
{
    for (size_t i = 0; i < COUNT_OF(search->looks); i++)
        if (search->looks[i] && search->looks[i]->trouble)
            return search->looks[i]->trouble;
    if (search->wants_remote && !search->remote)
        return "doing without the remote cache: this daemon has used too many; 'warmjit stop' "
               "makes way for another";
    /* A server that is full, or closed to writers, answers the look and refuses the lease. */
    const struct error *last;
    return search->remote && remote_troubles(search->remote, &last) != search->troubles ? last->text
                                                                                        : NULL;
}

char *search_end(struct search *search)
{
    const char *text = trouble_of(search);
    char *trouble = text ? xstring(span_of(text)) : NULL;
    for (size_t i = 0; i < COUNT_OF(search->looks); i++)
        release(search->looks[i]);
    *search = (struct search){0};
    return trouble;
}
