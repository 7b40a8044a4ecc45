/* Clocks and deadlines. Every time and duration is an int64_t of nanoseconds. A deadline is a
 * reading of the monotonic clock, clock_now(), or NEVER. */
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

/* Returns the CPU time that this process has used since being forked. */
static inline int64_t clock_cpu(void)
{
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return clock_nanoseconds(time);
}

/* Returns the time since 1970, which is the clock of files' timestamps. */
static inline int64_t clock_wall(void)
{
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    return clock_nanoseconds(time);
}

static inline int64_t deadline_earlier(int64_t a, int64_t b)
{
    if (a < b)
        return a;
    return b;
}

/* Returns the timeout, in milliseconds, that makes poll() return at `deadline`. */
static inline int deadline_timeout(int64_t deadline)
{
    if (deadline == NEVER)
        return -1;
    int64_t left = (deadline - clock_now() + MILLISECOND - 1) / MILLISECOND;
    if (left <= 0)
        return 0;
    if (left > INT_MAX)
        return INT_MAX;
    return (int)left;
}

#endif
