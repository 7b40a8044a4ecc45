/* A snapshot's manifest is its trace, with which each of its jobs goes on. These keep that true of
 * a job that began elsewhere, later, and under another name. The trace must be paused. */
#ifndef SERVER_WORKER_SNAPSHOT_INHERITED_TRACE_H
#define SERVER_WORKER_SNAPSHOT_INHERITED_TRACE_H

#include "server/worker/trace/trace.h"

/* Drops what the earlier job's source tools saw. Returns a path that is no longer as the compiler
 * saw it, or NULL. `rehash` distrusts timestamps. */
const char *trace_check(const char *scratch, bool timed, bool rehash);
/* Whether the compiler has found anything at a path that is relative, or below `directory`. */
bool trace_has_found_in(struct span directory);
/* For a compiler that takes `from` for its working directory, when that is now `to`. Fails unless
 * each path below the one is absent, and also below the other, which it adds to the record. */
bool trace_move(struct span from, struct span to);
/* Takes each look at a path with the base name `from` for one at `to`. Fails if the compiler has
 * already looked for such a file. */
bool trace_rename(const char *from, const char *to, bool *has_file);

#endif
