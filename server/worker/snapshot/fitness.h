/* Decides whether a request can be compiled in stages, and whether a request can resume a
 * compile that another request began. The daemon has guessed both, but the worker's checks are
 * what keep the result correct. */
#ifndef SERVER_WORKER_SNAPSHOT_FITNESS_H
#define SERVER_WORKER_SNAPSHOT_FITNESS_H

#include "server/snapshot/prefix/late.h"

/* Returns false if anything in `request` itself rules out a staged compile. */
bool is_fit_for_stages(const struct request *request);
/* Returns whether requests `a` and `b` agree on the first `size` bytes of source, and on every
 * other field that cannot be given to the compiler late. */
bool starts_alike(const struct request *a, const struct request *b, size_t size);
/* Returns whether two lists have equal items in the same order. */
bool spans_equal(struct spans a, struct spans b);

#endif
