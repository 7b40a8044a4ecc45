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

/* The pause between polls, in milliseconds. The pause starts at the shortest, and grows by a tenth
 * of the time waited so far. */
enum { SHORTEST_PAUSE = 10, LONGEST_PAUSE = 500 };

enum level { LEVEL_NODE, LEVEL_REMOTE, LEVEL_COUNT };

struct lease {
    uv_timer_t renewal;
    /* Fires for the next poll; or, while claiming on the node, at the claim's deadline. */
    uv_timer_t poll_timer;
    const struct sharing *sharing;
    struct remote *remote;
    struct digest key;
    struct buffer known; /* digests of the manifests that the key had when the lease was sought */
    uint64_t id;
    enum level level; /* the level that is being claimed or polled */
    bool asking;      /* a reply is outstanding, so the lease must not be freed */
    bool timed_out;   /* the owner has been told to compile without waiting for that reply */
    bool held[LEVEL_COUNT];
    int64_t waiting_since;    /* when another daemon was first found to hold the lease, or 0 */
    char *trouble;            /* the first warning of the remote cache, or NULL */
    lease_callback *callback; /* NULL after lease_end() */
    void *owner;
};

static void on_reply(void *owner, const struct remote_reply *reply);

static void send_steps(struct lease *lease, enum level level, unsigned steps, remote_callback *done)
{
    /* A poll goes without an id, so that it queues behind claims, renewals and releases. */
    uint64_t id = lease->id;
    if (lease->waiting_since && done)
        id = 0;
    if (level == LEVEL_NODE)
        node_lease_ask(steps, &lease->key, id, done, lease);
    else
        remote_ask(lease->remote, lease->sharing, steps, &lease->key, id, done, lease);
}

/* Takes `steps` at the current level, and fetches the key's new entries too. on_reply() follows. */
static void ask(struct lease *lease, unsigned steps)
{
    assert(!lease->asking && !lease->held[lease->level]);
    lease->asking = true;
    send_steps(lease, lease->level, steps | remote_fetch_steps(lease->sharing), on_reply);
}

static void send_to_held_levels(struct lease *lease, unsigned steps)
{
    for (enum level level = 0; level < LEVEL_COUNT; level++)
        if (lease->held[level])
            send_steps(lease, level, steps, NULL);
}

static void renew(uv_timer_t *timer)
{
    send_to_held_levels((struct lease *)timer, EXCHANGE_RENEW);
}

static void on_poll_timer_closed(uv_handle_t *poll_timer)
{
    uv_close((uv_handle_t *)&CONTAINER_OF(poll_timer, struct lease, poll_timer)->renewal,
             handle_free);
}

static void destroy(struct lease *lease)
{
    send_to_held_levels(lease, EXCHANGE_RELEASE);
    buffer_free(&lease->known);
    free(lease->trouble);
    uv_timer_stop(&lease->renewal);
    uv_close((uv_handle_t *)&lease->poll_timer, on_poll_timer_closed);
}

static void on_poll_due(uv_timer_t *timer)
{
    ask(CONTAINER_OF(timer, struct lease, poll_timer), EXCHANGE_PEEK);
}

/* Schedules the next poll and returns LEASE_WAIT, unless the wait has reached its limit. */
static enum lease_event keep_waiting(struct lease *lease)
{
    int64_t now = clock_now();
    if (!lease->waiting_since) {
        lease->waiting_since = now;
        if (!lease->sharing->is_prediction) /* which passes over a leased key */
            counter_increment(lease->level == LEVEL_NODE ? COUNTER_NODE_WAITS
                                                         : COUNTER_REMOTE_WAITS);
    }
    if (now - lease->waiting_since >= remote_settings()->lease_wait_limit)
        return LEASE_GIVE_UP;
    int64_t pause = SHORTEST_PAUSE + (now - lease->waiting_since) / MILLISECOND / 10;
    if (pause > LONGEST_PAUSE)
        pause = LONGEST_PAUSE;
    uv_timer_start(&lease->poll_timer, on_poll_due, (uint64_t)pause, 0);
    return LEASE_WAIT;
}

/* Whether the key has gained an entry in memory since the lease was sought. Another request's
 * lookup may have fetched the holder's entry, and then no reply to this lease reports that entry as
 * new. */
static bool key_has_new_entries(const struct lease *lease)
{
    struct buffer present = {0};
    bool gained = false;
    index_manifests(&lease->key, &present);
    const struct digest *manifests = (const void *)present.data;
    for (size_t i = 0; i < xspan(&present).size / sizeof *manifests && !gained; i++)
        gained = !digest_is_listed(&manifests[i], xspan(&lease->known));
    buffer_free(&present);
    return gained;
}

static enum lease_event event_for(struct lease *lease, const struct remote_reply *reply)
{
    if (reply->news || key_has_new_entries(lease))
        return LEASE_LOOK_AGAIN;
    if (reply->leased_elsewhere)
        return keep_waiting(lease);
    /* After a wait there may be no core free, so the job goes back to the queue even if the poll
     * failed. */
    if (lease->waiting_since)
        return LEASE_LOOK_AGAIN;
    return LEASE_COMPILE;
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
    uv_timer_stop(&lease->poll_timer);
    if (!lease->callback) {
        destroy(lease);
        return;
    }
    if (reply->leased && !uv_is_active((uv_handle_t *)&lease->renewal))
        uv_timer_start(&lease->renewal, renew, interval, interval);
    if (lease->timed_out)
        return;
    enum lease_event event = event_for(lease, reply);
    /* After a takeover the remote level is skipped. The silent daemon holds the remote lease too,
     * and has already been waited for once. */
    if (event == LEASE_COMPILE && lease->level == LEVEL_NODE && lease->remote &&
        !reply->took_over) {
        lease->level = LEVEL_REMOTE;
        if (lease->sharing->remote_read_only)
            ask(lease, EXCHANGE_PEEK);
        else
            ask(lease, EXCHANGE_LEASE);
    } else {
        lease->callback(lease->owner, event);
    }
}

/* The claim on the node runs on the database's thread, which has not got to the claim in time. */
static void on_database_slow(uv_timer_t *timer)
{
    struct lease *lease = CONTAINER_OF(timer, struct lease, poll_timer);
    lease->timed_out = true;
    if (lease->callback)
        lease->callback(lease->owner, LEASE_COMPILE);
}

struct lease *lease_seek(const struct sharing *sharing, const struct digest *key,
                         lease_callback *callback, void *owner)
{
    struct lease *lease = NEW(struct lease);
    uv_timer_init(uv_default_loop(), &lease->renewal);
    uv_timer_init(uv_default_loop(), &lease->poll_timer);
    lease->sharing = sharing;
    lease->remote = remote_for(sharing);
    lease->key = *key;
    index_manifests(key, &lease->known);
    lease->id = moment_next();
    lease->callback = callback;
    lease->owner = owner;
    ask(lease, EXCHANGE_LEASE);
    uv_timer_start(&lease->poll_timer, on_database_slow,
                   (uint64_t)(remote_settings()->lease_time / MILLISECOND), 0);
    return lease;
}

char *lease_take_warning(struct lease *lease)
{
    char *trouble = lease->trouble;
    lease->trouble = NULL;
    return trouble;
}

/* Stores `compiled` in the remote cache. If `lease` is held there, the same exchange releases the
 * lease, so that no waiter finds the lease free before the entry has arrived. */
static void publish(struct lease *lease, struct remote *remote, const struct sharing *sharing,
                    const struct entry_id *compiled)
{
    if (lease && lease->held[LEVEL_REMOTE]) {
        remote_send(remote, sharing, EXCHANGE_PUBLISH | EXCHANGE_RELEASE, compiled, lease->id);
        lease->held[LEVEL_REMOTE] = false;
    } else {
        remote_send(remote, sharing, EXCHANGE_PUBLISH, compiled, 0);
    }
}

void lease_end(struct lease *lease, const struct sharing *sharing, const struct entry_id *compiled)
{
    if (compiled && !sharing->remote_read_only) {
        struct remote *remote = remote_for(sharing);
        if (remote)
            publish(lease, remote, sharing, compiled);
    }
    if (!lease)
        return;
    static const struct sharing no_sharing; /* the release may come after `sharing` has gone */
    assert(lease->callback);                /* a lease is ended only once */
    lease->callback = NULL;
    lease->sharing = &no_sharing;
    if (!lease->asking)
        destroy(lease);
}
