/* Defers the -D options of a staged compile, so that requests with different values can share a
 * snapshot.
 *
 * A staged compile (staged.h) gets its source in pieces, and stops at the end of each piece, a
 * *cut*. A snapshot is a process that was forked at such a stop.
 *
 * A deferred ("waiting") macro is left out of the compiler's options, and is written into the
 * source as a #define at a later cut. The effect is the same, as long as the compiler has not
 * seen the macro's name before that cut. Each stop checks that this is so.
 *
 * `deadlines` is the map `macro_deadlines` of orders.h. Any of these functions may decline the job,
 * which ends the process (report.h). */
#ifndef SERVER_WORKER_SNAPSHOT_LATE_MACROS_H
#define SERVER_WORKER_SNAPSHOT_LATE_MACROS_H

#include "server/worker/snapshot/ops.h"

/* Decides which macros of `request` wait. Returns the options that the compiler is to begin
 * with. */
struct spans macros_begin(const struct snapshot_ops *ops, const struct request *request,
                          wire_value deadlines);
/* Switches to the macros of `request`, which resumes the compile after `line`. The request must
 * agree with every macro that the compiler has been given so far. */
void macros_adopt(const struct request *request, wire_value deadlines, int line);

/* Returns the macros that the compiler has not been given yet. */
const struct defines *macros_waiting(void);
/* At the stop after `line`: declines the job if the compiler has seen a waiting macro's name. */
void macros_check_unseen(int line);
/* Writes at `end` a #define for each macro that cannot wait until the stop after the line
 * `next_stop`. Returns the new end. The caller has left room for the lines. */
char *macros_write(char *end, int next_stop);
/* Declines the job if `log` may speak of a macro that was written as a #define. Such a log would
 * place the definition in the source, where a plain compile's log has the command line. */
void macros_check_log(struct span log);

#endif
