/* How many of the node's processors and how much of its memory the daemon's cgroup may use. */
#ifndef SERVER_DAEMON_RESOURCES_H
#define SERVER_DAEMON_RESOURCES_H

#include "common/error.h"

struct resources {
    uint64_t cpus;
    uint64_t memory;    /* in bytes */
    uint64_t available; /* the part of `memory` that is free or reclaimable now */
};

/* Undoes the pinning and the soft limits of the rank that started the daemon. */
void resources_reclaim(void);
/* Fails if the limit on open files is too low for the daemon to serve. */
bool resources_check_descriptors(struct error *error);
struct resources resources_find(void);
/* Lowers `resources` to the limits of the groups in `membership`, which is the text of
 * /proc/self/cgroup, and of their ancestors. `root` is where cgroups are mounted. */
void resources_limit(struct resources *resources, struct span membership, const char *root);
/* Whether this many more bytes would leave a tenth of the memory available. */
bool resources_can_spare(uint64_t size);

#endif
