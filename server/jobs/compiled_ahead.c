#include "server/jobs/compiled_ahead.h"

#include "common/clock.h"
#include "protocol/kernel_names.h"
#include "server/base/table.h"
#include "server/base/task.h"
#include "server/cache/counters.h"
#include "server/cache/explain.h"

enum { UNUSED_LIMIT = 4096, NEWS_LIMIT = 1024 };

#define UNUSED_NOTE " (compiled ahead, and not asked for so far)"
#define USED_NOTE " (compiled ahead, and used)"

struct unused_result {
    struct table_entry entry;
    struct digest key;
    struct entry_id id;
    bool was_shared;
    /* The miss in `warmjit explain`. Only the database's thread touches the row's number, and so
     * the struct is freed by way of that thread. */
    int64_t miss_row;
    struct cached_result *cached; /* until `miss_row` has been copied from there */
    struct task noting;
    struct task ending;
    bool was_used;
};

struct news {
    uint64_t forecast;
    struct entry_id id;
    char *name;
    int64_t began; /* by clock_wall() */
    int64_t took;
};

static struct table unused; /* by key, the oldest first */
static ARRAY(struct news) untold;

static void note_unused(struct task *task)
{
    struct unused_result *result = CONTAINER_OF(task, struct unused_result, noting);
    result->miss_row = result->cached->miss_row;
    explain_amend(result->miss_row, "", UNUSED_NOTE);
}

static void on_noted(struct task *task)
{
    release(CONTAINER_OF(task, struct unused_result, noting)->cached);
}

static void note_if_used(struct task *task)
{
    const struct unused_result *result = CONTAINER_OF(task, struct unused_result, ending);
    if (result->was_used)
        explain_amend(result->miss_row, UNUSED_NOTE, USED_NOTE);
}

static void free_result(struct task *task)
{
    free(CONTAINER_OF(task, struct unused_result, ending));
}

static void stop_tracking(struct unused_result *result, bool was_used)
{
    table_remove(&unused, result);
    result->was_used = was_used;
    task_on_database(&result->ending, note_if_used, free_result);
}

static void add_news(uint64_t forecast, const struct request *request,
                     const struct cached_result *cached, int64_t wall_time)
{
    if (untold.count == NEWS_LIMIT) {
        free(untold.items[0].name);
        memmove(untold.items, untold.items + 1, --untold.count * sizeof *untold.items);
    }
    struct span name = request_own_name(request);
    struct kernel_names kernels;
    if (!name.size && request->sharing.describe) {
        kernels = kernel_names_find(request, &cached->result);
        name = span_of(kernels.text);
    }
    XARRAY_PUSH(&untold, (struct news){forecast, cached->id, xstring(name),
                                       clock_wall() - wall_time, wall_time});
}

void compiled_ahead_add(uint64_t forecast, const struct keyed_request *keyed,
                        struct cached_result *cached, int64_t wall_time)
{
    struct unused_result *outdated = table_find(&unused, digest_span(&keyed->key));
    if (!outdated && table_count(&unused) == UNUSED_LIMIT)
        outdated = table_first(&unused);
    if (outdated)
        stop_tracking(outdated, false);
    struct unused_result *result = NEW(struct unused_result);
    result->key = keyed->key;
    result->id = cached->id;
    result->was_shared = !keyed->request.sharing.remote_read_only;
    result->cached = retain(cached);
    table_add(&unused, result, digest_span(&result->key));
    task_on_database(&result->noting, note_unused, on_noted);
    add_news(forecast, &keyed->request, cached, wall_time);
}

enum ahead_use compiled_ahead_use(const struct digest *key, const struct cached_result *cached)
{
    struct unused_result *result = table_find(&unused, digest_span(key));
    if (!result || !digest_equal(&result->id.manifest, &cached->id.manifest))
        return AHEAD_NOT_USED;
    bool was_shared = result->was_shared;
    counter_increment(COUNTER_AHEAD_USED);
    stop_tracking(result, true);
    if (was_shared)
        return AHEAD_USED;
    return AHEAD_USED_UNSHARED;
}

bool compiled_ahead_has_news(uint64_t forecast)
{
    ARRAY_FOREACH (const struct news, news, &untold)
        if (news->forecast == forecast)
            return true;
    return false;
}

void compiled_ahead_put_news(struct writer *writer, uint64_t forecast)
{
    struct writer items = {0};
    size_t kept = 0;
    ARRAY_FOREACH (const struct news, news, &untold) {
        if (news->forecast != forecast) {
            untold.items[kept++] = *news;
            continue;
        }
        map_begin(&items);
        put_bytes(put_key(&items, "name"), span_of(news->name));
        put_bytes(put_key(&items, "entry"),
                  (struct span){(const char *)&news->id, sizeof news->id});
        put_int(put_key(&items, "began_ns"), news->began);
        put_int(put_key(&items, "took_ns"), news->took);
        free(news->name);
    }
    put_items(writer, untold.count - kept, &items);
    untold.count = kept;
}

void compiled_ahead_forget_all(void)
{
    TABLE_FOREACH (struct unused_result, result, &unused)
        stop_tracking(result, false);
    ARRAY_FOREACH (struct news, news, &untold)
        free(news->name);
    ARRAY_FREE(&untold);
}
