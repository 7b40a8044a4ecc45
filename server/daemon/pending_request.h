/* The life of one compile, or of one link whose inputs are all at hand:
 *
 *     identify the toolchain -> key -> cache -> bundles, remote cache -> warm parent -> flight
 *
 * Any step may park the query, which then starts over from the top. */
#ifndef SERVER_DAEMON_PENDING_REQUEST_H
#define SERVER_DAEMON_PENDING_REQUEST_H

#include "server/cache/insert.h"

/* Nothing in it outlives the callback, but for an answer that is retained. */
struct conclusion {
    struct cached_result *answer; /* or else */
    enum outcome outcome;
    const struct error *error;
    const char *warning; /* why a bundle or the remote cache was passed over, or NULL */
};

struct ticket {
    /* It may be called before query_begin() returns. */
    void (*done)(struct ticket *ticket, const struct conclusion *conclusion);
    struct query *query; /* NULL once done or cancelled */
};

struct asking {
    uint64_t client;
    moment arrived; /* changes made before then must have been drained */
    bool late;      /* the daemon is stopping, so a miss is held and not compiled */
};

/* `packet` is the frame that `request` was read from. */
void query_begin(struct ticket *ticket, struct packet *packet, const struct request *request,
                 const struct asking *asking);
/* Does nothing to a ticket that is done. */
void query_cancel(struct ticket *ticket);

/* Hands back those that have been held, or stuck behind a disk, since before a time
 * of clock_now(). */
void queries_expire(int64_t parked_before);

#endif
