/* Keeps track of the results that predictions have compiled, until a program asks for each. That
 * gives the counter `ahead_used`, the notes in `warmjit explain`, and the job's report. */
#ifndef SERVER_JOBS_COMPILED_AHEAD_H
#define SERVER_JOBS_COMPILED_AHEAD_H

#include "server/cache/cached_result.h"
#include "server/cache/key.h"

/* Notes that a prediction of `forecast` has just been compiled, in `wall_time` nanoseconds. Call
 * this after cache_insert_compiled(). */
void compiled_ahead_add(uint64_t forecast, const struct keyed_request *keyed,
                        struct cached_result *cached, int64_t wall_time);

enum ahead_use {
    AHEAD_NOT_USED,
    AHEAD_USED,
    AHEAD_USED_UNSHARED, /* and the prediction was not allowed to upload the entry */
};

/* Call this when `cached` answers a program's request for `key`. Only the first request for a
 * result counts as its use. */
enum ahead_use compiled_ahead_use(const struct digest *key, const struct cached_result *cached);

/* Whether `forecast` has compiles that no reply has told of. */
bool compiled_ahead_has_news(uint64_t forecast);
/* Writes those compiles as an array; see "ahead" in client/lib/request_log.h. */
void compiled_ahead_put_news(struct writer *writer, uint64_t forecast);

void compiled_ahead_forget_all(void);

#endif
