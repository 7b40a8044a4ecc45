/* Takes a program's outputs into the job's directory. The program is given the paths that the
 * request names, so whatever the program derives from those names is as in the caller's own run. */
#ifndef SERVER_WORKER_TRACE_PRELOAD_OUTPUTS_H
#define SERVER_WORKER_TRACE_PRELOAD_OUTPUTS_H

/* Returns the path in REDIRECTED_DIRECTORY that stands for `path`, if `path` is an output or the
 * temporary name of an output. Otherwise returns `path`, which may be NULL. */
const char *outputs_redirect(const char *path);

#endif
