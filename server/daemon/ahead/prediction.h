/* A prediction: a request that no program has sent yet. It takes the same steps as a real request
 * (steps.h), and so gets an ordinary key and manifest. A wrong prediction wastes time, but can
 * never change an answer. The owner has the prediction looked up first, and may then have it
 * compiled. */
#ifndef SERVER_DAEMON_AHEAD_PREDICTION_H
#define SERVER_DAEMON_AHEAD_PREDICTION_H

#include "server/cache/cached_result.h"
#include "server/cache/key.h"

enum prediction_news {
    PREDICTION_FOUND,       /* the cache has the result, or has fetched the result */
    PREDICTION_MISSING,     /* a lookup has found nothing */
    PREDICTION_COMPILED,    /* the prediction's own compile has given a result */
    PREDICTION_LEASED,      /* another daemon is compiling the key */
    PREDICTION_INTERRUPTED, /* the compile was in the way, and may be asked for again */
    PREDICTION_FAILED,
};

/* `cached` is lent for FOUND and COMPILED, and is otherwise NULL. May free the prediction. */
typedef void prediction_callback(void *owner, enum prediction_news news,
                                 const struct cached_result *cached);

struct prediction;

/* Whether a request of this kind may be compiled before it is asked for. */
bool request_is_predictable(const struct request *request);

/* Returns a prediction of a copy of `request`, or NULL if that is no predictable request. */
struct prediction *prediction_new(const struct request *request, uint64_t forecast,
                                  prediction_callback *callback, void *owner);
/* Each calls back once, perhaps before returning. The prediction must not be under way. */
void prediction_look_up(struct prediction *prediction);
void prediction_compile(struct prediction *prediction);

/* Returns the key, which is all zeros until the toolchain has been identified. */
const struct digest *prediction_key(const struct prediction *prediction);
/* Whether a job has been started for the last call of prediction_compile(). */
bool prediction_has_started(const struct prediction *prediction);
/* Frees the prediction, and stops a compile that nothing else waits for. Accepts NULL. */
void prediction_free(struct prediction *prediction);

#endif
