/* Lets comgr work in /tmp/comgr-XXXXXX, as it does in a direct call, while its files are really in
 * the job's directory.
 *
 * Clang puts that path into __FILE__, the names of unnamed types, debug information and its log,
 * and a program can compute with it. So the compiler is never told any other path. */
#ifndef SERVER_WORKER_TRACE_COMGR_DIRECTORY_H
#define SERVER_WORKER_TRACE_COMGR_DIRECTORY_H

#include <stdbool.h>

#define COMGR_ROOT "/tmp"

/* Points TMPDIR at COMGR_ROOT. `job_link` is a link to the job's directory, and must last. */
void comgr_directories_begin(const char *job_link);
/* True also in a job that resumes such a compile, which must leave TMPDIR as it is. */
bool comgr_directories_have_begun(void);

/* The rest is for the hooks, and keeps errno. */

/* Notes a directory that is about to be created, if it is a new one of comgr's. */
void comgr_directory_claim(const char *path);
/* Returns `path` spelled through that link if it lies in one of comgr's directories, and
 * otherwise `path` itself. The former lasts until this thread next redirects a path. */
const char *comgr_directory_redirect(const char *path);
/* Rewrites a real path that lies in one of comgr's directories to the one that comgr knows. */
void comgr_directory_disguise(char *path);

#endif
