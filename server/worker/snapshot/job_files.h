/* Copies the files that a compiler has created in a job's directory, which fork() does not do.
 *
 * A file that the compiler has closed is never written again, so a hard link serves as its copy,
 * and keeps the inode that the compiler has remembered. A file that is open for writing gets a
 * real copy. Every open file is opened anew, because a forked descriptor shares its position
 * with the parent's. */
#ifndef SERVER_WORKER_SNAPSHOT_JOB_FILES_H
#define SERVER_WORKER_SNAPSHOT_JOB_FILES_H

#include "common/base.h"

/* Builds a copy of the tree `from` at `to`, and points this process's descriptors for files
 * below `from` at the copies. Returns false on failure, and also if the process has a regular
 * file open elsewhere, since that file's position would stay shared. */
bool job_files_copy(const char *from, const char *to);

#endif
