/* Finds where a path leads, however the path is spelled: through "..", doubled slashes or links.
 * The path is walked a component at a time, and each prefix is remembered. Most paths share their
 * directories, so a new path usually costs a single lstat(). A walker is for one thread. */
#ifndef SERVER_MANIFEST_PATH_WALK_H
#define SERVER_MANIFEST_PATH_WALK_H

#include <sys/types.h>

#include "server/base/table.h"

/* Remembers the prefixes that have been walked. Zero the struct to begin. */
struct path_walker {
    struct table known_walks;
};

/* The place that a walk along a path has reached. */
struct path_walk {
    const char *real; /* free of links and dots, with "" for the root; the walker owns it */
    dev_t device;
    long filesystem; /* the f_type of statfs() */
    bool ended;      /* `real` is not a directory, so the rest of the path fails there */
    bool personal;   /* the walk has followed a link in /proc, which differs for each process */
};

/* Walks to `path`, which is absolute, or empty for the root. */
struct path_walk path_walk_to(struct path_walker *walker, struct span path);
/* Forgets every prefix. The walker may be used again. */
void path_walker_clear(struct path_walker *walker);

#endif
