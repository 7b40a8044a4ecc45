/* Defers the -D options and the leading #defines (server/snapshot/prefix/late.h) of a staged
 * compile, so that requests with different values can share a snapshot.
 *
 * A staged compile (staged.h) gets its source in pieces, and stops at the end of each piece, a
 * *cut*. A snapshot is a process that was forked at such a stop.
 *
 * A deferred ("waiting") macro is left out of the compiler's options, or its own line is left
 * empty. The macro is written into the source as a #define at a later cut. The effect is the same,
 * as long as the compiler has not seen the macro's name before that cut. Each stop checks that this
 * is so. A leading #define that is not deferred stays on its own line.
 *
 * `deadlines` is the map `macro_deadlines` of orders.h. Any of these functions may decline the job,
 * which ends the process (report.h). */
#ifndef SERVER_WORKER_SNAPSHOT_LATE_MACROS_H
#define SERVER_WORKER_SNAPSHOT_LATE_MACROS_H

#include "server/snapshot/prefix/cuts.h"
#include "server/worker/snapshot/ops.h"

/* Decides which of `defines`, the macros of `request`, wait. Returns the options that the compiler
 * is to begin with. */
struct spans macros_begin(const struct snapshot_ops *ops, const struct request *request,
                          const struct defines *defines, wire_value deadlines);
/* Switches to `defines`, the macros of a request that resumes the compile after `line`. They must
 * agree with every macro that the compiler has been given so far. */
void macros_adopt(const struct defines *defines, wire_value deadlines, int line);

/* Returns the macros that the compiler has not been given yet. */
const struct defines *macros_waiting(void);
/* At the stop after `line`: declines the job if the compiler has seen a waiting macro's name. */
void macros_check_unseen(int line);
/* Writes at `end` a #define for each macro that cannot wait until the stop after the line
 * `next_stop`. Returns the new end. The caller has left room for the lines. */
char *macros_write(char *end, int next_stop);
/* Copies to `end` the part of `text` between the cuts `from` and `to`. `text` is the source as
 * source_without() gives it. Puts back each leading #define in that part that cannot wait until the
 * stop at `to`. Returns the new end. */
char *macros_copy_text(char *end, struct span text, const struct cut *from, const struct cut *to);
/* Declines the job if `log` may speak of a macro that was written as a #define. Such a log would
 * place the definition at a cut, where a plain compile's log has the macro's own place. */
void macros_check_log(struct span log);

#endif
