/* The -D options of a staged compile. One that waits is given by a #define at a later cut, which is
 * the same as long as the compiler has not met its name.
 *
 * `deadlines` is the "macros" of the job's stages. Each of these may end the job. */
#ifndef SERVER_WORKER_SNAPSHOT_LATE_MACROS_H
#define SERVER_WORKER_SNAPSHOT_LATE_MACROS_H

#include "server/worker/snapshot/ops.h"

/* Returns the options that the compile is to begin with. */
struct spans macros_begin(const struct snapshot_ops *ops, const struct request *request,
                          wire_value deadlines);
/* Takes those of a request that resumes the compile after this line. */
void macros_adopt(const struct request *request, wire_value deadlines, int line);

const struct defines *macros_waiting(void);
/* At a stop after this line. */
void macros_check_unmet(int line);
/* Writes those that cannot wait until the next stop, and returns the new end. */
char *macros_write(char *end, int next_stop);
void macros_check_log(struct span log);

#endif
