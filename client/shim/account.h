/* Accounting for what has become of a program's compile: in the summary, the report, the daemon's
 * counters, and on standard error. After any but the last, the caller compiles, and then calls
 * request_log_end(). */
#ifndef CLIENT_SHIM_ACCOUNT_H
#define CLIENT_SHIM_ACCOUNT_H

#include "client/lib/request_log.h"

/* For one that the daemon has not heard of. */
void account_for_bypass(struct logged_request *logged, const struct request *request,
                        const char *reason);
void account_for_unused_answer(struct logged_request *logged, const char *reason);
/* Returns false if the compile must fail, under WARMJIT_STRICT. */
bool account_for_no_answer(struct logged_request *logged, const wj_result *result);
void account_for_answer(const struct logged_request *logged, const wj_result *result);

#endif
