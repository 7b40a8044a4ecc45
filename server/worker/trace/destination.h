/* Where a path leads, however it is spelled: through "..", doubled slashes or links. That decides
 * whether the daemon could later check it on a caller's behalf. */
#ifndef SERVER_WORKER_TRACE_DESTINATION_H
#define SERVER_WORKER_TRACE_DESTINATION_H

enum destination {
    DESTINATION_ORDINARY, /* the same for the daemon as for the caller, and it can be checked */
    DESTINATION_OWN,      /* among the worker's temporary files */
    DESTINATION_KERNEL,   /* in /proc or /sys, where files change without a sign */
    DESTINATION_PERSONAL, /* by way of /proc/self or the like, which differs in each process */
};

/* Forgets the directories that it has seen. `own` is where the worker's temporary files are. */
void destinations_begin(const char *own);
/* A relative path starts from the working directory. It makes file calls of its own. */
enum destination destination_of(const char *path);

#endif
