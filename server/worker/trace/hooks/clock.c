/* Hooks that notice a use of the date or time. GCC and Clang ask for the local time when they
 * expand __DATE__, __TIME__ or __TIMESTAMP__, even if the name was pasted together, and at no
 * other point of a compile. */
#include <time.h>

#include "server/worker/trace/calls.h"
#include "server/worker/trace/hooks/hook.h"

HOOK(struct tm *, localtime, (const time_t *time))
{
    trace_clock_read(__builtin_return_address(0));
    return NEXT(localtime)(time);
}

HOOK(struct tm *, localtime_r, (const time_t *time, struct tm *fields))
{
    trace_clock_read(__builtin_return_address(0));
    return NEXT(localtime_r)(time, fields);
}
