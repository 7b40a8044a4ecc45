/* GCC and Clang ask for the local time when they expand __DATE__, __TIME__ or __TIMESTAMP__,
 * however the name was spelled, and at no other point of a compile. */
#include <time.h>

#include "server/worker/trace/hooks/hook.h"
#include "server/worker/trace/trace.h"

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
