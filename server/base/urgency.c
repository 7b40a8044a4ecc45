#include "server/base/urgency.h"

#include <sched.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SHORTEST_SLICE_NANOSECONDS = 100 * 1000, FLAG_RESET_ON_FORK = 1 };

/* The argument of sched_getattr() and sched_setattr(), which glibc declares only since 2.41. */
struct scheduling {
    uint32_t size;
    uint32_t policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t slice; /* 0 before Linux 6.12 */
    uint64_t deadline;
    uint64_t period;
};

void urgency_claim(void)
{
    struct scheduling own = {0};
    if (syscall(SYS_sched_getattr, 0, &own, sizeof own, 0) != 0 || own.policy != SCHED_OTHER ||
        own.nice || !own.slice)
        return;
    own.flags = FLAG_RESET_ON_FORK;
    own.slice = SHORTEST_SLICE_NANOSECONDS;
    syscall(SYS_sched_setattr, 0, &own, 0);
}
