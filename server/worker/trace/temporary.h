/* One name for the temporary directory of every job, for a compiler that puts it in its output. It
 * stands for /tmp, where a direct call has its files. */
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
/* Makes the alias and TMPDIR lead to a new directory that lies `depth` levels below the job's own,
 * so that a name with that many ".." stays inside that. */
bool temporary_enter(const char *job_directory, size_t depth, struct error *error);

/* For the hooks. A path that climbs out of the job's directory goes on from the root, as it would
 * from /tmp. Returns that rest of `path`, or else all of it. Keeps errno. */
const char *temporary_redirect(const char *path);
/* For the hooks, of a real path that the compiler is about to be told, or NULL. It may shorten it.
 */
char *temporary_disguise(char *path);

#endif
