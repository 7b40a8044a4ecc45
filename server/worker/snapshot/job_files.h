/* The files that a compiler has made in a job's directory, which a fork does not copy. */
#ifndef SERVER_WORKER_SNAPSHOT_JOB_FILES_H
#define SERVER_WORKER_SNAPSHOT_JOB_FILES_H

#include "common/base.h"

/* Gives this process a tree at `to` that is like the one at `from`, and points its descriptors
 * there. Fails if it has any other file open, whose position it would share. */
bool job_files_copy(const char *from, const char *to);

#endif
