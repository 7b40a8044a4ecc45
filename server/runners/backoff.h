/* Remembers the keys whose compiles have crashed the compiler or run into a job's limits. For a
 * while after such a failure, a request for that key goes straight back to its caller, so that a
 * program that keeps asking cannot keep the workers from everyone else. Each further failure
 * doubles the wait. All times are those of clock_now(). */
#ifndef SERVER_RUNNERS_BACKOFF_H
#define SERVER_RUNNERS_BACKOFF_H

#include "common/error.h"
#include "server/base/digest.h"

/* Notes a failure of `key`. `cost` is how long the failed compile ran, and the shortest wait. */
void backoff_note(const struct digest *key, const struct error *cause, int64_t now, int64_t cost);
/* Returns false, with the cause and the time left in `error`, while `key` is not to be tried. */
bool backoff_allows(const struct digest *key, int64_t now, struct error *error);
/* Forgets the failures of a key that has now compiled. */
void backoff_forget(const struct digest *key);
void backoff_forget_all(void);

#endif
