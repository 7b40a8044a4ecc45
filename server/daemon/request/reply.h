/* The "result" frame that answers a client's request. Beside the compiler's result, the frame says
 * how the daemon came by it. For a link with units, that is gathered over all the steps. */
#ifndef SERVER_DAEMON_REQUEST_REPLY_H
#define SERVER_DAEMON_REQUEST_REPLY_H

#include "server/cache/condemned.h"
#include "server/daemon/connection.h"
#include "server/daemon/request/pending_request.h"

/* The owner sets the first three fields, and zeroes the rest. */
struct reply {
    const struct request *request;
    int64_t arrived;  /* by clock_now() */
    bool can_condemn; /* a client that verifies gets a receipt, with which to report a wrong hit */

    enum outcome outcome; /* of the costliest step */
    int64_t compile_time; /* of plain compiles of all the steps */
    int64_t spared_time;  /* the part of `compile_time` that snapshots spared */
    int64_t avoided_time; /* the part of `compile_time` that the cache took off the client */
    /* The first two again, for only the steps that were compiled for this request. */
    int64_t own_compile_time;
    int64_t own_spared_time;
    bool was_fetched; /* a step has waited for a bundle or a remote cache */
    bool is_framework_hit;
    uint64_t ahead_used; /* steps that were compiled ahead, and that no request had before */
    uint64_t forecast;   /* see struct pending_answer */
    char *warning;       /* the first that any step gave */
    ARRAY(struct entry_id) entries;  /* for a background request */
    ARRAY(struct sealed_id) receipt; /* of each hit */
    /* For a request that asks to be described. */
    char *miss_reason;     /* of the first step that was compiled */
    struct entry_id entry; /* of the last step; or zeros */
};

/* Takes note of a step that has ended with a result. */
void reply_add_step(struct reply *reply, const struct pending_answer *answer);
/* Answers `call` with `result`. `lender` owns the result's bytes, and is retained until they have
 * been written. */
void reply_send(const struct reply *reply, struct call *call, const struct result *result,
                void *lender);
void reply_free(struct reply *reply);

#endif
