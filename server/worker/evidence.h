/* Turns a trace into a manifest: decides which of its facts bear on the result, and for which
 * working directories they speak. */
#ifndef SERVER_WORKER_EVIDENCE_H
#define SERVER_WORKER_EVIDENCE_H

#include "server/worker/session.h"
#include "server/worker/trace.h"

/* The manifest borrows from the trace, and is never freed. */
struct manifest evidence_gather(const struct session *session, const struct request *request,
                                const struct trace *trace);
/* Whether the compiler tried to leave SCRATCH_DIRECTORY, where it would have found the real one's
 * neighbours. */
bool evidence_climbed(const struct trace *trace);
/* What the request's own text mentions; see enum mention. */
unsigned evidence_mentions(const struct request *request);

#endif
