#include "server/share/lease.h"

#include <assert.h>
#include <stdlib.h>

#include "common/clock.h"
#include "server/base/alloc.h"
#include "server/base/task.h"
#include "server/base/waitlist.h"
#include "server/cache/counters.h"
#include "server/cache/index.h"
#include "server/share/node_lease.h"

/* Between checks, in milliseconds: a tenth of the wait so far, within these. */
enum { SHORTEST_PAUSE = 10, LONGEST_PAUSE = 500 };

enum level { LEVEL_NODE, LEVEL_REMOTE, LEVEL_COUNT };

struct lease {
    uv_timer_t renewal;
    uv_timer_t watch; /* the next look while watching; the deadline while claiming on the node */
    const struct sharing *sharing;
    struct remote *remote;
    struct digest key;
    struct buffer known; /* digests of the manifests that the key had when the lease was sought */
    uint64_t id;
    enum level level; /* which is being claimed or watched */
    bool asking;      /* a reply is to come, so it may not be freed */
    bool answered;    /* its owner has been told to do without that reply */
    bool held[LEVEL_COUNT];
    int64_t waiting_since;
    char *trouble;            /* the first warning of the remote cache, or NULL */
    lease_callback *callback; /* NULL once ended */
    void *owner;
};

static void on_reply(void *owner, const struct remote_reply *reply);

static void send_steps(struct lease *lease, enum level level, unsigned steps, remote_callback *done)
{
    /* With no id, a look waits behind those who would take, keep or release a lease. */
    uint64_t id = lease->waiting_since && done ? 0 : lease->id;
    if (level == LEVEL_NODE)
        node_lease_ask(steps, &lease->key, id, done, lease);
    else
        remote_ask(lease->remote, steps, &lease->key, id, done, lease);
}

static void ask(struct lease *lease, unsigned steps)
{
    assert(!lease->asking && !lease->held[lease->level]);
    lease->asking = true;
    send_steps(lease, lease->level, steps | remote_fetch_steps(lease->sharing), on_reply);
}

static void tell_where_held(struct lease *lease, unsigned steps)
{
    for (enum level level = 0; level < LEVEL_COUNT; level++)
        if (lease->held[level])
            send_steps(lease, level, steps, NULL);
}

static void renew(uv_timer_t *timer)
{
    tell_where_held((struct lease *)timer, EXCHANGE_RENEW);
}

static void on_watch_closed(uv_handle_t *watch)
{
    uv_close((uv_handle_t *)&CONTAINER_OF(watch, struct lease, watch)->renewal, handle_free);
}

static void destroy(struct lease *lease)
{
    tell_where_held(lease, EXCHANGE_RELEASE);
    buffer_free(&lease->known);
    free(lease->trouble);
    uv_timer_stop(&lease->renewal);
    uv_close((uv_handle_t *)&lease->watch, on_watch_closed);
}

static void look(uv_timer_t *timer)
{
    ask(CONTAINER_OF(timer, struct lease, watch), EXCHANGE_PEEK);
}

static enum lease_event keep_waiting(struct lease *lease)
{
    int64_t now = clock_now();
    if (!lease->waiting_since) {
        lease->waiting_since = now;
        counter_add(lease->level == LEVEL_NODE ? COUNTER_NODE_WAITS : COUNTER_REMOTE_WAITS, 1);
    }
    if (now - lease->waiting_since >= remote_settings()->lease_wait_limit)
        return LEASE_GIVE_UP;
    int64_t pause = SHORTEST_PAUSE + (now - lease->waiting_since) / MILLISECOND / 10;
    uv_timer_start(&lease->watch, look, (uint64_t)(pause < LONGEST_PAUSE ? pause : LONGEST_PAUSE),
                   0);
    return LEASE_WAIT;
}

/* Another request's lookup may fetch the entry meanwhile, and then no reply has it for news. */
static bool key_has_gained(const struct lease *lease)
{
    struct buffer present = {0};
    bool gained = false;
    index_manifests(&lease->key, &present);
    const struct digest *manifests = (const void *)present.data;
    for (size_t i = 0; i < xspan(&present).size / sizeof *manifests; i++)
        gained |= !digest_is_listed(&manifests[i], xspan(&lease->known));
    buffer_free(&present);
    return gained;
}

static enum lease_event event_for(struct lease *lease, const struct remote_reply *reply)
{
    if (reply->news || key_has_gained(lease))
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
    lease->held[lease->level] = reply->leased;
    if (reply->trouble && !lease->trouble)
        lease->trouble = xstring(span_of(reply->trouble->text));
    uv_timer_stop(&lease->watch);
    if (!lease->callback) {
        destroy(lease);
        return;
    }
    if (reply->leased && !uv_is_active((uv_handle_t *)&lease->renewal))
        uv_timer_start(&lease->renewal, renew, interval, interval);
    if (lease->answered)
        return;
    enum lease_event event = event_for(lease, reply);
    /* A daemon that fell silent here has the remote lease too, and has been waited for once. */
    if (event == LEASE_COMPILE && lease->level == LEVEL_NODE && lease->remote &&
        !reply->took_over) {
        lease->level = LEVEL_REMOTE;
        ask(lease, lease->sharing->remote_read_only ? EXCHANGE_PEEK : EXCHANGE_LEASE);
    } else {
        lease->callback(lease->owner, event);
    }
}

static void on_database_slow(uv_timer_t *timer)
{
    struct lease *lease = CONTAINER_OF(timer, struct lease, watch);
    lease->answered = true;
    if (lease->callback)
        lease->callback(lease->owner, LEASE_COMPILE);
}

struct lease *lease_seek(const struct sharing *sharing, const struct digest *key,
                         lease_callback *callback, void *owner)
{
    struct lease *lease = NEW(struct lease);
    uv_timer_init(uv_default_loop(), &lease->renewal);
    uv_timer_init(uv_default_loop(), &lease->watch);
    lease->sharing = sharing;
    lease->remote = remote_for(sharing);
    lease->key = *key;
    index_manifests(key, &lease->known);
    lease->id = moment_next();
    lease->callback = callback;
    lease->owner = owner;
    ask(lease, EXCHANGE_LEASE);
    uv_timer_start(&lease->watch, on_database_slow,
                   (uint64_t)(remote_settings()->lease_time / MILLISECOND), 0);
    return lease;
}

char *lease_take_trouble(struct lease *lease)
{
    char *trouble = lease->trouble;
    lease->trouble = NULL;
    return trouble;
}

void lease_end(struct lease *lease, const struct sharing *sharing, const struct entry_id *made)
{
    struct remote *remote = made && !sharing->remote_read_only ? remote_for(sharing) : NULL;
    bool held = lease && lease->held[LEVEL_REMOTE];
    if (remote)
        remote_send(remote, EXCHANGE_PUBLISH | (held ? EXCHANGE_RELEASE : 0), made,
                    held ? lease->id : 0);
    if (!lease)
        return;
    lease->held[LEVEL_REMOTE] &= !remote;
    lease->callback = NULL;
    if (!lease->asking)
        destroy(lease);
}
