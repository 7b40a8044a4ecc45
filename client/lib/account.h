/* Records the outcome of each compile that the shim intercepts: in the request log, in the daemon's
 * counters, and as a warning on standard error.
 *
 * account_for_answer() completes the record. After any of the other functions, the caller runs the
 * real compiler and then calls request_log_end(), so that the report includes that time. */
#ifndef CLIENT_LIB_ACCOUNT_H
#define CLIENT_LIB_ACCOUNT_H

#include "client/lib/request_log.h"

/* Records that `request` goes to the real compiler without having been sent to the daemon. Tells
 * the daemon the `reason`, so that `warmjit stats` and `warmjit explain` show the bypass. */
void account_for_bypass(struct logged_request *logged, const struct request *request,
                        const char *reason);
/* Records that the daemon answered, but that the real compiler must run all the same, as when
 * the compiler has refused an option. */
void account_for_unused_answer(struct logged_request *logged, const char *reason);
/* Records that `result` holds no answer from a compiler. Returns true if the caller may run the
 * real compiler, and false if WARMJIT_STRICT requires the compile to fail. */
bool account_for_no_answer(struct logged_request *logged, const wj_result *result);
/* Records that the program receives `result`. */
void account_for_answer(const struct logged_request *logged, const wj_result *result);

#endif
