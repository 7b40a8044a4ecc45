/* The table of runners, and what they do together. */
#ifndef SERVER_RUNNERS_RUNNERS_H
#define SERVER_RUNNERS_RUNNERS_H

#include "server/runners/runner.h"

/* `progressed` is called whenever the answer of an is_ready() may have changed. `time_limit` is
 * WARMJIT_JOB_TIMEOUT in nanoseconds, or 0 for none. */
void runners_open(void (*progressed)(void), int64_t time_limit);

/* Returns the runner of the request's compiler. */
const struct runner_ops *runner_for(const struct request *request);

/* Returns how many cores the runners are using for tests of their own, which hold no slot. */
unsigned runners_cores_in_tests(void);
/* Lets the runners start work that no request waits for, if `load` leaves a core idle. */
void runners_use_idle_core(const struct load *load);

#endif
