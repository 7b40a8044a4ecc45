/* Decides whether a request can be compiled in stages, and whether a request can resume a
 * compile that another request began. The daemon has guessed both, but the worker's checks are
 * what keep the result correct. */
#ifndef SERVER_WORKER_SNAPSHOT_FITNESS_H
#define SERVER_WORKER_SNAPSHOT_FITNESS_H

#include "server/snapshot/prefix/late.h"

/* Says what in the texts of `request` rules out a staged compile, or returns NULL. These checks
 * come on top of request_can_resume(), and are too slow for the daemon's loop. */
const char *why_unfit_for_stages(const struct request *request);
/* Returns whether requests `a` and `b` agree on every field that cannot be given to the compiler
 * late, apart from the source. */
bool starts_alike(const struct request *a, const struct request *b);
/* Returns whether two lists have equal items in the same order. */
bool spans_equal(struct spans a, struct spans b);

#endif
