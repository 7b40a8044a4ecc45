/* While a step runs beside the steps that follow it, the job holds a lock for each of that step's
 * files (server/worker/snapshot/program/side_by_side.h). Any other process waits here before it
 * uses such a file, and so finds the file as the finished step leaves it. */
#ifndef SERVER_WORKER_TRACE_PRELOAD_FILE_LOCKS_H
#define SERVER_WORKER_TRACE_PRELOAD_FILE_LOCKS_H

#include <stdbool.h>

/* Waits until the job holds no lock for `path`. Accepts NULL, and preserves errno. */
void file_locks_await(const char *path);
/* Says whether the locks are held for this very process, which then never waits. */
void file_locks_ignore(bool ignored);

#endif
