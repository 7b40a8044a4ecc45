/* While a step runs beside the steps that follow it, the job holds a lock for each of that step's
 * files (server/worker/snapshot/program/side_by_side.h). Any other process waits here before it
 * uses such a file, and so finds the file as the finished step leaves it. */
#ifndef SERVER_WORKER_TRACE_PRELOAD_FILE_LOCKS_H
#define SERVER_WORKER_TRACE_PRELOAD_FILE_LOCKS_H

#include "server/worker/trace/program/step_link.h"

/* Waits until the job holds no lock for `path`, and returns `path`; or returns the path of the
 * job's guess at that file, which lasts until the next call. Accepts NULL, and preserves errno. */
const char *file_locks_await(const char *path);
void file_locks_set_manner(enum lock_manner manner);

#endif
