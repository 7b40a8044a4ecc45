/* The life of one compile, or of one link whose inputs are all at hand. A pending request takes the
 * steps of steps.h until it hits or needs a job, and then waits for that job. */
#ifndef SERVER_DAEMON_REQUEST_PENDING_REQUEST_H
#define SERVER_DAEMON_REQUEST_PENDING_REQUEST_H

#include "server/daemon/request/steps.h"

/* How a pending request has ended. Valid only during `done`, which may retain `cached`. */
struct pending_answer {
    struct cached_result *cached; /* or else */
    const struct error *error;
    enum outcome outcome;
    const char *warning;     /* such as why a bundle or the remote cache was passed over; or NULL */
    bool was_fetched;        /* the request has waited for a bundle or a remote cache */
    bool was_compiled_ahead; /* and no request has had the result before */
    uint64_t forecast;       /* the id of the forecast that the client's program follows, or 0 */
};

/* Each function takes the `owner` given to pending_new(). */
struct pending_callbacks {
    /* Called once, unless the request is freed first. May free the request. */
    void (*done)(void *owner, const struct pending_answer *answer);
    /* Tells the request's client to compile in its own process. May be NULL for a link's steps. */
    void (*ask_caller)(void *owner);
};

struct pending_request;

/* Retains `packet`, which is the frame that `request` was read from. */
struct pending_request *pending_new(struct packet *packet, const struct request *request,
                                    const struct arrival *arrival,
                                    const struct pending_callbacks *callbacks, void *owner);
/* `done` may be called before this returns. */
void pending_start(struct pending_request *pending);
/* Frees the request, and cancels it unless it is done. Accepts NULL. */
void pending_free(struct pending_request *pending);

/* Call this regularly. Hands back each request that has been parked for too long on something that
 * has no time limit of its own. */
void pending_requests_expire(void);

#endif
