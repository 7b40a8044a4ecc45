/* A cache of the digests of the programs and libraries that a warm parent's jobs have run. nvcc's
 * programs come to some 200 MB, which take as long to hash as a small kernel takes to compile. So
 * each job leaves the digests in a file in the warm parent's directory, for the next job. Like all
 * code in a job, this module frees no memory. */
#ifndef SERVER_WORKER_TRACE_PROGRAM_KNOWN_CODE_H
#define SERVER_WORKER_TRACE_PROGRAM_KNOWN_CODE_H

#include "server/base/digest.h"

/* Reads the digests that earlier jobs have saved, unless this process already has some. The trace
 * must be paused. */
void known_code_load(const char *work_directory);
/* Adds the file at `path` to the trace as code, which is not searched for macros such as __DATE__.
 * Hashes the file only if it is new or has changed. Does nothing while the trace is paused. */
void known_code_trace(const char *path);
/* Returns the digest of the file at `path`, without adding the file to the trace. The trace must be
 * paused. */
struct digest known_code_digest(const char *path);
/* Writes the digests for later jobs, if any digest has been added or changed. */
void known_code_save(const char *work_directory);

#endif
