/* Defers the program's name in a staged compile, so that programs with different names can share
 * a snapshot.
 *
 * Only the stem is deferred: "kernel" in "src/kernel.cu". While the name is "waiting", the
 * compiler has a placeholder of the greatest allowed length for the stem. At a later cut, the
 * snapshot operations give the compiler the real stem. The effect is the same, as long as the
 * compiler has made no lasting use of the name before that cut, as by expanding __FILE__. Each
 * stop checks that this is so.
 *
 * Any of these functions may decline the job. */
#ifndef SERVER_WORKER_SNAPSHOT_LATE_NAME_H
#define SERVER_WORKER_SNAPSHOT_LATE_NAME_H

#include "server/worker/compilers/backend.h"

/* Returns the name that the compiler is to begin with, which has the placeholder if `may_wait`
 * is set and the name can be deferred. Keeps the pointer `request`. */
struct span name_begin(const struct backend *backend, const struct request *request, bool may_wait);
/* Switches to the name of `request`, which resumes the compile. Keeps the pointer `request`. */
void name_adopt(const struct request *request);

/* Returns whether the compiler still has the placeholder. */
bool name_is_waiting(void);
/* Notes the `path` of a file call. To be called for each file call of the compiler's front end. */
void name_observe(const char *path);
/* At the stop after `line`: declines the job if the compiler has made a lasting use of the
 * placeholder. */
void name_check_unused(int line);
/* Gives the real name to the compiler, whose source so far ends at `end`. Returns the new end. */
char *name_give(char *end);
/* After the compile: puts the real name wherever the log of `result` or the trace still has the
 * placeholder. */
void name_conclude(struct result *result);

#endif
