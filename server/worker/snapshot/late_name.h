/* The program's name in a staged compile, for which a placeholder stands while it waits. Each of
 * these may end the job. */
#ifndef SERVER_WORKER_SNAPSHOT_LATE_NAME_H
#define SERVER_WORKER_SNAPSHOT_LATE_NAME_H

#include "server/worker/compilers/backend.h"

/* Returns the name that the compile is to begin with. Both keep `request`. */
struct span name_begin(const struct backend *backend, const struct request *request, bool may_wait);
/* Takes that of a request that resumes the compile. */
void name_adopt(const struct request *request);

bool name_is_waiting(void);
/* At each file call of the compiler's front end. */
void name_observe(const char *path);
/* At a stop after this line. */
void name_check_unused(int line);
/* Gives it to the compiler, whose source so far ends at `end`. Returns the new end. */
char *name_give(char *end);
/* Puts it in the log and the trace, wherever those still have the placeholder. */
void name_conclude(struct result *result);

#endif
