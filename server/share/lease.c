#include "server/share/lease.h"

#include <assert.h>

#include "common/clock.h"
#include "server/base/alloc.h"
#include "server/base/task.h"
#include "server/base/waitlist.h"
#include "server/cache/counters.h"
#include "server/share/remote.h"

/* Between checks, in milliseconds: a tenth of the wait so far, within these. */
enum { SHORTEST_PAUSE = 10, LONGEST_PAUSE = 500 };

struct lease {
    uv_timer_t timer;
    struct remote *remote;
    struct digest key;
    uint64_t id;
    bool asking; /* an exchange will call back, so it may not be freed */
    bool held;
    int64_t waiting_since;
    lease_callback *callback; /* NULL once ended */
    void *owner;
};

static void on_reply(void *owner, const struct remote_reply *reply);

static void ask(struct lease *lease, unsigned steps, uint64_t lease_id)
{
    assert(!lease->asking && !lease->held);
    lease->asking = true;
    remote_ask(lease->remote, steps, &lease->key, lease_id, on_reply, lease);
}

static void watch(uv_timer_t *timer)
{
    ask((struct lease *)timer, EXCHANGE_PEEK | EXCHANGE_FETCH, 0);
}

static void renew(uv_timer_t *timer)
{
    const struct lease *lease = (struct lease *)timer;
    remote_ask(lease->remote, EXCHANGE_RENEW, &lease->key, lease->id, NULL, NULL);
}

static void destroy(struct lease *lease)
{
    if (lease->held)
        remote_ask(lease->remote, EXCHANGE_RELEASE, &lease->key, lease->id, NULL, NULL);
    uv_close((uv_handle_t *)&lease->timer, handle_free);
}

static enum lease_event keep_waiting(struct lease *lease)
{
    int64_t now = clock_now();
    if (!lease->waiting_since) {
        lease->waiting_since = now;
        counter_add(COUNTER_REMOTE_WAITS, 1);
    }
    if (now - lease->waiting_since >= remote_settings()->patience)
        return LEASE_GIVE_UP;
    int64_t pause = SHORTEST_PAUSE + (now - lease->waiting_since) / MILLISECOND / 10;
    uv_timer_start(&lease->timer, watch, (uint64_t)(pause < LONGEST_PAUSE ? pause : LONGEST_PAUSE),
                   0);
    return LEASE_WAIT;
}

static enum lease_event event_for(struct lease *lease, const struct remote_reply *reply)
{
    if (reply->news)
        return LEASE_LOOK_AGAIN;
    if (reply->leased_elsewhere)
        return keep_waiting(lease);
    /* After a wait there may be no core free, so even a failure goes back to the queue. */
    return lease->waiting_since ? LEASE_LOOK_AGAIN : LEASE_COMPILE;
}

static void on_reply(void *owner, const struct remote_reply *reply)
{
    struct lease *lease = owner;
    uint64_t interval = (uint64_t)(remote_settings()->lease_time / 4 / MILLISECOND);
    assert(lease->asking);
    lease->asking = false;
    lease->held = reply->leased;
    if (!lease->callback) {
        destroy(lease);
        return;
    }
    if (lease->held)
        uv_timer_start(&lease->timer, renew, interval, interval);
    lease->callback(lease->owner, event_for(lease, reply));
}

static struct remote *remote_of(const struct sharing *sharing)
{
    return sharing->remote.size ? remote_get(sharing->remote) : NULL;
}

struct lease *lease_seek(const struct sharing *sharing, const struct digest *key,
                         lease_callback *callback, void *owner)
{
    struct remote *remote = remote_of(sharing);
    if (!remote)
        return NULL;
    struct lease *lease = NEW(struct lease);
    uv_timer_init(uv_default_loop(), &lease->timer);
    lease->remote = remote;
    lease->key = *key;
    lease->id = moment_next();
    lease->callback = callback;
    lease->owner = owner;
    ask(lease, (sharing->remote_read_only ? EXCHANGE_PEEK : EXCHANGE_LEASE) | EXCHANGE_FETCH,
        lease->id);
    return lease;
}

void lease_end(struct lease *lease, const struct sharing *sharing, const struct entry_id *made)
{
    struct remote *remote = made && !sharing->remote_read_only ? remote_of(sharing) : NULL;
    bool held = lease && lease->held;
    if (remote)
        remote_send(remote, EXCHANGE_PUBLISH | (held ? EXCHANGE_RELEASE : 0), made,
                    held ? lease->id : 0);
    if (!lease)
        return;
    lease->held &= !remote;
    lease->callback = NULL;
    if (!lease->asking)
        destroy(lease);
}
