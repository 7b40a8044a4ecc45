/* Runs the exchanges (exchange.h) with one shared store, one at a time, on the store's own thread.
 *
 * Each exchange that somebody waits for has a deadline. A store that misses a deadline, or cannot
 * be reached, is suspended: for a while, every exchange fails at once. So a bad store costs one
 * bounded wait. Fetched entries are admitted into the cache. Only remote.c and prefetch.c use this
 * module, and only on the loop's thread. */
#ifndef SERVER_SHARE_REMOTE_QUEUE_H
#define SERVER_SHARE_REMOTE_QUEUE_H

#include "server/base/task.h"
#include "server/share/exchange.h"

/* Why the daemon uses a store. */
enum store_role {
    ROLE_REMOTE, /* WARMJIT_REMOTE names the store */
    /* The home store. The user has not asked for it, so a failure gives no warning, and the store
     * is also suspended for being slow. */
    ROLE_HOME,
    ROLE_UPSTREAM, /* WARMJIT_UPSTREAM names the store, which is only read */
    ROLE_COUNT
};

struct remote_reply {
    const struct error *trouble; /* a warning for whoever asked, or NULL */
    bool news;                   /* entries have been fetched, and are in the cache */
    bool leased;                 /* this daemon holds the key's lease */
    bool leased_elsewhere;       /* another daemon does */
    bool took_over; /* the lease was taken from a daemon of this node that has fallen silent */
};

typedef void remote_callback(void *owner, const struct remote_reply *reply);

enum remote_call_end {
    REMOTE_CALL_ANSWERED,    /* the store was reached, though the exchange may have failed */
    REMOTE_CALL_UNREACHABLE, /* the store is out of reach, or suspended */
    REMOTE_CALL_DROPPED,     /* the deadline passed while the call was still queued */
};

/* One exchange, from when it is asked for until the reply. */
struct remote_call {
    struct task task; /* the caller may use this before remote_call_submit() */
    struct remote_queue *queue;
    struct exchange exchange;
    uint64_t lease_id;    /* 0 unless the call is about a lease, which puts it ahead of others */
    bool is_offer;        /* for the observer: the call came from remote_offer() */
    int64_t upload_began; /* for the observer: by clock_now(), or 0 if the call is no upload */
    /* Optional. Called once: when the exchange ends, or at the deadline if that comes first. */
    remote_callback *done;
    void *owner;

    /* Private. */
    uv_timer_t timer;
    TAILQ_ENTRY(remote_call) link;
    bool failed;
    struct error error;
};

/* Is told of each call as the call leaves the queue for good, just before the call is freed. */
typedef void remote_call_observer(const struct remote_call *call, enum remote_call_end end);

struct remote_queue {
    enum store_role role;
    const struct store_kind *kind;
    struct shared_store *store; /* only the thread may call the store's functions */
    int64_t timeout;            /* of one command */
    remote_call_observer *observer;
    struct work_queue *thread;
    TAILQ_HEAD(, remote_call) waiting;
    struct remote_call *current; /* the call that is on the thread, or NULL */
    uint64_t current_since;      /* by uv_now() */
    uv_timer_t watchdog;
    bool is_stuck; /* `current` has overrun even the watchdog, as on a file server that has hung */
    int64_t suspended_until;
    /* For ROLE_HOME: how much longer the recent exchanges took than they should, and how often the
     * store has been suspended since that was last nothing. */
    int64_t overrun;
    unsigned suspensions;
    struct error outage; /* why the store was last suspended */
    struct error last_logged;
};

/* Opens the store at `url`, with a zeroed `queue`. */
void remote_queue_open(struct remote_queue *queue, enum store_role role,
                       const struct store_kind *kind, struct span url, int64_t timeout,
                       remote_call_observer *observer);
/* Call after the loop has ended, and only if there is no current call. */
void remote_queue_close(struct remote_queue *queue);
/* Whether a call would fail at once. */
bool remote_queue_is_suspended(const struct remote_queue *queue);

/* Returns a call for the caller to fill in and submit. */
struct remote_call *remote_call_new(struct remote_queue *queue);
/* Queues the call, and takes ownership of it. Never calls back before returning. */
void remote_call_submit(struct remote_call *call);

#endif
