/* Keeps a snapshot's trace true for the jobs that inherit it.
 *
 * The trace (server/worker/trace/trace.h) lists the paths that the compiler has tried so far. A
 * job that resumes a snapshot continues the snapshot's trace. But that job runs later, perhaps
 * in another directory and under another program name. These functions check that a fresh
 * compile would have found the same files, and rewrite the trace to list the paths that a fresh
 * compile would have tried.
 *
 * The trace must be paused during each call. */
#ifndef SERVER_WORKER_SNAPSHOT_INHERITED_TRACE_H
#define SERVER_WORKER_SNAPSHOT_INHERITED_TRACE_H

#include "server/worker/trace/trace.h"

/* What a stopped compiler knows about a file. Each value includes those before it. */
enum trace_strictness {
    CHECK_CONTENTS,
    CHECK_TIMES,   /* modification times, which line information shows */
    CHECK_DETAILS, /* what `struct dependency_details` has */
};

/* Drops the paths that the earlier job has tried outside the stopped compiler, and forgets where
 * paths lead. `scratch` is the worker's untraced directory. */
void trace_keep_staged(const char *scratch);
/* Checks the stopped compiler's paths against the disk, and declines the job if a path is no longer
 * as the compiler saw it. `rehash` has files hashed again even if their timestamps are unchanged.
 */
void trace_require_same_files(enum trace_strictness strictness, bool rehash);
/* Returns whether the compiler has found anything at a relative path, or below `directory`. */
bool trace_has_found_in(struct span directory);
/* For a compiler that believes its working directory is `from`, when the job's is `to`: adds to
 * the trace the counterpart below `to` of each path below `from`. Returns false if anything
 * exists at either path of such a pair. */
bool trace_move(struct span from, struct span to);
/* Replaces the base name `from` with `to` in every path of the trace, and records what is at the
 * new paths. Sets `*has_file` if anything exists at a new path. Returns false if the compiler
 * has already looked for a file named `to`, or if a new path is not an ordinary path. */
bool trace_rename(const char *from, const char *to, bool *has_file);

#endif
