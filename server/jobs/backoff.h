/* Requests that crash the compiler, or run into a job's limits. Each such failure is remembered for
 * twice as long as the last, and meanwhile the request goes straight back to its caller, so that a
 * program that keeps asking cannot keep the workers from everyone else. */
#ifndef SERVER_JOBS_BACKOFF_H
#define SERVER_JOBS_BACKOFF_H

#include "common/error.h"
#include "server/base/digest.h"

/* Times are those of clock_now(). `cost` is how long the failure took, and the least wait. */
void backoff_note(const struct digest *key, const struct error *cause, int64_t now, int64_t cost);
/* Fails, with the cause and the time left, while `key` is not to be tried. */
bool backoff_allows(const struct digest *key, int64_t now, struct error *error);
/* After a success. With NULL, forgets all. */
void backoff_forget(const struct digest *key);

#endif
