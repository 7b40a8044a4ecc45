/* Time, in nanoseconds, and deadlines on the monotonic clock. */
#ifndef COMMON_CLOCK_H
#define COMMON_CLOCK_H

#include <limits.h>
#include <stdint.h>
#include <time.h>

#define MICROSECOND INT64_C(1000)
#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)
#define NEVER INT64_MAX

static inline int64_t clock_nanoseconds(struct timespec time)
{
    /* Unsigned, so that a file dated past 2262 wraps instead of overflowing. */
    return (int64_t)((uint64_t)time.tv_sec * (uint64_t)SECOND + (uint64_t)time.tv_nsec);
}

static inline int64_t clock_now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return clock_nanoseconds(time);
}

/* What this process has used since it was forked. */
static inline int64_t clock_cpu(void)
{
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return clock_nanoseconds(time);
}

static inline int64_t clock_wall(void)
{
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    return clock_nanoseconds(time);
}

static inline int64_t deadline_earlier(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

/* The timeout that makes poll() return at `deadline`. */
static inline int deadline_timeout(int64_t deadline)
{
    if (deadline == NEVER)
        return -1;
    int64_t left = (deadline - clock_now() + MILLISECOND - 1) / MILLISECOND;
    return left <= 0 ? 0 : left > INT_MAX ? INT_MAX : (int)left;
}

#endif
