/* Whether a request can be compiled in stages, and from the text and options of another. */
#ifndef SERVER_WORKER_SNAPSHOT_FITNESS_H
#define SERVER_WORKER_SNAPSHOT_FITNESS_H

#include "server/snapshot/prefix/late.h"

bool is_fit_for_stages(const struct request *request);
/* Whether they agree on the first `size` bytes of source, and on all else that cannot come late. */
bool starts_alike(const struct request *a, const struct request *b, size_t size);
bool spans_equal(struct spans a, struct spans b);

#endif
