/* The trace: a record of what a compiler found at every path that it tried during a job. The job's
 * manifest is built from the trace, so a result is never stale as long as the trace is complete.
 * Where the trace cannot be complete, it says why, and the result is not stored.
 *
 * A map of this folder:
 *
 *   The trace    trace.c begins and ends a trace. calls.c turns each file call of a compiler into
 *                an entry of the record, which record.c keeps. destination.c finds where a path
 *                leads, and mentions.c finds macros such as __DATE__ in a text.
 *   hooks/       The worker's own definitions of open(), stat() and so on. A compiler that is a
 *                library calls the hooks in place of libc, and the hooks report to calls.h.
 *                imports.c checks that a compiler has no way round the hooks. temporary.c and
 *                comgr_directory.c give the job's directory the same name in every job.
 *   program/     The job's side of a child program, such as nvcc or cpp: starts the program, reads
 *                its events from a file, and reports each event to calls.h.
 *   preload/     The child's side: tracer.so, which LD_PRELOAD puts into each of the program's
 *                processes. The tracer has the same hooks, but writes what they see as events.
 *                It also pauses and resumes nvcc's steps for snapshots (program/step_link.h).
 *
 * The rest of the worker needs only this header. */
#ifndef SERVER_WORKER_TRACE_TRACE_H
#define SERVER_WORKER_TRACE_TRACE_H

#include "common/error.h"
#include "protocol/request.h"
#include "server/worker/trace/calls.h"
#include "server/worker/trace/mentions.h"
#include "server/worker/trace/record.h"
#include "server/worker/trace/temporary.h"

/* Discards the previous trace and starts recording. Paths in the directory `scratch`, which holds
 * the worker's temporary files, are left out. */
void trace_begin(const char *scratch);
/* Adds files that the compile will use without a file call, such as a built-in header. */
void trace_inherit(const struct manifest *manifest);
/* Stops recording, and checks that each file that was read is unchanged. Returns the trace, which
 * lasts until the next trace_begin(). */
struct trace *trace_end(void);

/* Whether `request` mentions the date or time, or may have pasted such a name together with the
 * headers that were read. For a compile that has ended: no snapshot may be left afterwards. */
bool trace_request_may_use_date(const struct request *request);

/* ---- For snapshots. A job that resumes a snapshot continues the trace that it inherits. ---- */

const struct trace *trace_so_far(void);
/* Adds a path whose state the caller has found, even while the trace is paused. Copies the path. */
void trace_add(const struct dependency *dependency);
/* Returns whether a manifest could vouch for everything that has been recorded so far. */
bool trace_is_stable(void);
/* As trace_is_stable(), but first checks that each file that was read is unchanged. */
bool trace_settle(void);

#endif
