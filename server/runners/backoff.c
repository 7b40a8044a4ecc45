#include "server/runners/backoff.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/clock.h"
#include "common/units.h"
#include "server/base/alloc.h"
#include "server/base/table.h"

enum { FAILURE_LIMIT = 1024 };

#define FIRST_WAIT (2 * SECOND)
#define LONGEST_WAIT (SECOND * 60 * 60)

struct failure {
    struct table_entry entry;
    struct digest key;
    int64_t wait;
    int64_t until;
    char *cause;
};

static struct table failures;

static void drop(struct failure *failure)
{
    table_remove(&failures, failure);
    free(failure->cause);
    free(failure);
}

void backoff_note(const struct digest *key, const struct error *cause, int64_t now, int64_t cost)
{
    struct failure *failure = table_find(&failures, digest_span(key));
    if (failure && now < failure->until)
        return; /* each request that waited for the failed job reports the failure */
    if (!failure) {
        if (table_count(&failures) == FAILURE_LIMIT)
            drop(table_first(&failures));
        failure = NEW(struct failure);
        failure->key = *key;
        table_add(&failures, failure, digest_span(&failure->key));
    }
    failure->wait = MAX(2 * failure->wait, FIRST_WAIT);
    failure->wait = MIN(MAX(failure->wait, cost), LONGEST_WAIT);
    failure->until = now + failure->wait;
    free(failure->cause);
    failure->cause = xstring(span_of(cause->text));
}

bool backoff_allows(const struct digest *key, int64_t now, struct error *error)
{
    const struct failure *failure = table_find(&failures, digest_span(key));
    if (!failure || now >= failure->until)
        return true;
    return error_set(error, ERROR_HANDBACK, "%s; the daemon will not try it again for %s",
                     failure->cause, units_duration(failure->until - now).text);
}

void backoff_forget(const struct digest *key)
{
    struct failure *failure = table_find(&failures, digest_span(key));
    if (failure)
        drop(failure);
}

void backoff_forget_all(void)
{
    TABLE_FOREACH (struct failure, failure, &failures)
        drop(failure);
}
