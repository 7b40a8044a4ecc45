#include "server/cache/unsaved.h"

#include "common/clock.h"
#include "server/base/alloc.h"

/* A daemon may outlive the job that got the warning, so the warning is repeated after a while. */
#define REPEAT_AFTER (SECOND * 60 * 10)

static const char *told;
static int64_t told_at;

char *unsaved_take_warning(const struct cached_result *cached)
{
    if (!cached->unsaved || (cached->unsaved == told && clock_now() - told_at <= REPEAT_AFTER))
        return NULL;
    told = cached->unsaved;
    told_at = clock_now();
    return xformat("results are not being saved, and last only while the daemon runs: %s", told);
}
