/* Finds what kind of place a path leads to, which decides whether the daemon could later check the
 * path on a caller's behalf. The prefixes of paths are remembered (server/manifest/path_walk.h). */
#ifndef SERVER_WORKER_TRACE_DESTINATION_H
#define SERVER_WORKER_TRACE_DESTINATION_H

enum destination {
    DESTINATION_ORDINARY, /* the same file for the daemon as for the caller */
    DESTINATION_OWN,      /* among the worker's temporary files */
    DESTINATION_KERNEL,   /* in /proc or /sys, where files change but their times do not */
    DESTINATION_PERSONAL, /* by way of /proc/self or the like, which differs in each process */
};

/* Forgets all remembered prefixes. `own` is the directory of the worker's temporary files. */
void destinations_begin(const char *own);
/* Returns where `path` leads. A relative path starts from the working directory. Makes file
 * calls, which pass through the hooks. */
enum destination destination_of(const char *path);
/* Returns what realpath() would for `absolute`, which must exist, at less cost. The result lasts
 * until the next destinations_begin(). */
const char *destination_real_path(const char *absolute);

#endif
