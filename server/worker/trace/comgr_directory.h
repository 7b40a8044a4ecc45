/* Lets comgr, the library behind hiprtc, believe that it works in /tmp/comgr-XXXXXX, as in a
 * direct call, while its files are really in the job's directory. The hooks redirect each path
 * on the way in, and disguise each real path on the way out.
 *
 * Clang puts the directory's path into __FILE__, the names of unnamed types, debug information
 * and the log, and a program can compute with that path. So the compiler is never told any other
 * path. */
#ifndef SERVER_WORKER_TRACE_COMGR_DIRECTORY_H
#define SERVER_WORKER_TRACE_COMGR_DIRECTORY_H

#include <stdbool.h>

#define COMGR_ROOT "/tmp"

/* Turns the redirection on, and sets TMPDIR to COMGR_ROOT. `job_link` is the path of a link to
 * the job's directory. The string is not copied. */
void comgr_directories_begin(const char *job_link);
/* Returns whether the redirection is on. That is also so in a job that resumes a hiprtc compile
 * from a snapshot, and such a job must leave TMPDIR alone. */
bool comgr_directories_have_begun(void);

/* ---- For the hooks. All preserve errno. ---- */

/* Called before mkdir(). If `path` names a new directory of comgr's, later calls redirect that
 * directory. */
void comgr_directory_claim(const char *path);
/* If `path` lies in a directory of comgr's, returns the same path below `job_link`, in storage
 * that this thread's next call reuses. Otherwise returns `path`. */
const char *comgr_directory_redirect(const char *path);
/* If the real path `path` lies in a directory of comgr's, rewrites `path` in place to the name
 * that comgr knows. Accepts NULL. */
void comgr_directory_disguise(char *path);

#endif
