/* Keeps compilers that are programs from running the node out of memory together. A single compile
 * can take gigabytes, and a build or a job's ranks may ask for dozens at once.
 *
 * Each compile is expected to need as much memory as the largest recent compile did. Another
 * compile is admitted only if there is room for all to grow to that size. If memory runs short all
 * the same, the youngest compile is evicted. A lone compile is always admitted and never evicted.
 */
#ifndef SERVER_RUNNERS_MEMORY_GATE_H
#define SERVER_RUNNERS_MEMORY_GATE_H

#include <sys/queue.h>

#include "common/base.h"

/* A member of its owner, which zeroes it. The fields are the gate's. */
struct gated_compile {
    LIST_ENTRY(gated_compile) link;
    bool is_inside;
    bool is_running;
    uint64_t size; /* bytes that the compile's processes hold now */
    uint64_t peak;
};

/* `can_spare` says whether the node and the cgroup have room for `size` more bytes. */
void memory_gate_open(bool (*can_spare)(uint64_t size));

/* Whether there is room for another compile. */
bool memory_gate_admits(void);
/* Reserves room for a compile, whose processes come later, with memory_gate_start(). */
void memory_gate_enter(struct gated_compile *compile);
void memory_gate_start(struct gated_compile *compile);
void memory_gate_resize(struct gated_compile *compile, uint64_t size);
/* Whether memory is short and `compile` is the compile to stop. The caller must then stop it. */
bool memory_gate_evicts(const struct gated_compile *compile);
/* Gives back the compile's room, and remembers its peak. Does nothing the second time. */
void memory_gate_leave(struct gated_compile *compile);

#endif
