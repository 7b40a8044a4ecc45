/* How each request counts in `warmjit stats`. `is_leader` says that a job compiled on the request's
 * behalf; see struct job_waiter. */
#ifndef SERVER_DAEMON_REQUEST_ACCOUNTING_H
#define SERVER_DAEMON_REQUEST_ACCOUNTING_H

#include "protocol/request.h"
#include "server/cache/cached_result.h"

void account_for_result(const struct request *request, bool is_leader, enum outcome outcome,
                        const struct cached_result *cached);
/* Counts the time that a whole reply has saved; see saved_time.h. */
void account_for_saved_time(int64_t saved_time);
void account_for_error(const struct request *request, bool is_leader);
/* For a frame that could not be read as a request. */
void account_for_bad_frame(void);

#endif
