#include "server/cache/unsaved.h"

#include "common/clock.h"
#include "server/base/alloc.h"

/* A daemon may outlive the job that it has told. */
#define REPEAT_AFTER (SECOND * 60 * 10)

static const char *untold;
static const char *told;
static int64_t told_at;

void unsaved_note(const char *cause)
{
    if (cause && (cause != told || clock_now() - told_at > REPEAT_AFTER))
        untold = cause;
}

char *unsaved_take_warning(void)
{
    if (!untold)
        return NULL;
    told = untold;
    told_at = clock_now();
    untold = NULL;
    return xformat("results are not being saved, and last only while the daemon runs: %s", told);
}
