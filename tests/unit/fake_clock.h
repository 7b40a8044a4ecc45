/* A clock that moves only when the test says so, for tests of timeouts that must not sleep.
 *
 * This header defines clock_gettime() in place of libc's, so both clock_now() and libuv's timers
 * follow `fake_now`. Include the header in only one file of a program. */
#ifndef TESTS_UNIT_FAKE_CLOCK_H
#define TESTS_UNIT_FAKE_CLOCK_H

#include "common/clock.h"

static int64_t fake_now = 1000 * SECOND;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
__attribute__((visibility("default"))) int clock_gettime(clockid_t clock, struct timespec *time)
{
    (void)clock;
    *time = (struct timespec){fake_now / SECOND, fake_now % SECOND};
    return 0;
}

#endif
