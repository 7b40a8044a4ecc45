/* Gives the temporary directory of every job the same name, TEMPORARY_ALIAS, because some
 * compilers put that name in their output. The name is a descriptor's entry in /proc, so in each
 * job it leads to that job's directory. The directory stands for /tmp, where a direct call has
 * its temporary files. */
#ifndef SERVER_WORKER_TRACE_TEMPORARY_H
#define SERVER_WORKER_TRACE_TEMPORARY_H

#include <limits.h>

#include "common/error.h"

#define TEMPORARY_ALIAS "/proc/self/fd/63"
enum { TEMPORARY_ALIAS_FD = 63 };
/* The same directory, spelled so that the trace records what is looked up in it. */
#define TEMPORARY_ALIAS_TRACED "/." TEMPORARY_ALIAS

/* Makes TEMPORARY_ALIAS lead to `directory`, in this process and its children. Fails with errno. */
bool temporary_set_alias(const char *directory);
/* Makes TEMPORARY_ALIAS and TMPDIR lead to a new directory `depth` levels below `job_directory`,
 * so that a path with `depth` ".." components stays inside the job's directory. */
bool temporary_enter(const char *job_directory, size_t depth, struct error *error);

/* For the hooks. Returns the path on which to make a call that the compiler has made on `path`.
 * If `path` leaves the job's directory through "..", the rest is taken from the root, as it
 * would be from /tmp. comgr's directories are redirected too. Accepts NULL, and preserves errno. */
const char *temporary_redirect(const char *path);
/* For the hooks. `path` is a real path that the compiler is about to be told, or NULL. Rewrites
 * `path` in place to the name that the compiler knows, which is never longer, and returns
 * `path`. */
char *temporary_disguise(char *path);

#endif
