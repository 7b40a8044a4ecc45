#include "server/daemon/collect.h"

#include <stdlib.h>

#include "common/clock.h"
#include "common/histories.h"
#include "server/base/task.h"
#include "server/cache/database.h"
#include "server/cache/explain.h"
#include "server/cache/index.h"
#include "server/cache/notices.h"
#include "server/cache/store_write.h"
#include "server/daemon/activity.h"
#include "server/daemon/ahead/observer.h"
#include "server/daemon/config.h"
#include "server/jobs/scheduler.h"
#include "server/runners/backoff.h"
#include "server/snapshot/trust.h"

struct collection {
    struct task task;
    struct call call;
    bool asked;         /* a client has asked, and awaits the reply to `call` */
    bool everything;    /* for "clear" */
    uint64_t limit;     /* bytes that may remain */
    int64_t used_after; /* entries last used before this time of clock_wall() are removed */

    enum eviction eviction;
    struct buffer ids; /* of the entries that the last slice removed */
    struct store_totals removed;
    struct store_totals left;
    struct error error;
};

static void start(struct collection *collection);

static void describe_failure(struct error *error)
{
    const char *cause = db_trouble();
    if (!cause)
        cause = "see daemon.log there";
    const char *remedy = "";
    if (db_lacks_room())
        remedy = "; 'warmjit clear' needs no room";
    error_set(error, ERROR_SERVICE, "cannot remove entries from %s: %s%s", config.places.cache,
              cause, remedy);
}

/* Gives the freed pages back to the file system, and describes any failure. */
static void conclude(struct collection *collection)
{
    if (collection->everything) {
        explain_clear();
        histories_remove(config.places.cache);
    }
    db_shrink(true);
    /* Removing rows takes room for SQLite's log. On a full disk, "clear" replaces the file instead.
     */
    if (collection->everything && db_lacks_room()) {
        db_start_over();
        collection->eviction = EVICTION_DONE;
    } else if (!db_is_on_disk()) {
        collection->eviction = EVICTION_FAILED;
    }
    if (collection->eviction == EVICTION_FAILED)
        describe_failure(&collection->error);
}

static uint64_t decrease(uint64_t before, uint64_t after)
{
    if (after > before) /* another daemon has added entries */
        return 0;
    return before - after;
}

static void remove_slice(struct task *task)
{
    struct collection *collection = (struct collection *)task;
    struct store_totals before = store_totals();
    if (collection->everything)
        collection->eviction = store_clear(&collection->ids);
    else
        collection->eviction =
            store_evict(collection->limit, collection->used_after, &collection->ids);
    if (collection->asked && collection->eviction != EVICTION_UNFINISHED)
        conclude(collection);
    collection->left = store_totals();
    collection->removed.entries += decrease(before.entries, collection->left.entries);
    collection->removed.bytes += decrease(before.bytes, collection->left.bytes);
}

void collect_forget_everything(void)
{
    index_forget_all();
    path_table_check_all_again();
    path_table_release_watches();
    snapshots_forget_all();
    families_forget_all();
    trust_reset();
    backoff_forget_all();
    observer_forget_everything();
    /* The daemon that was asked to clear could not reach a database in this daemon's memory. */
    if (!db_is_on_disk())
        start(NEW(struct collection));
}

static void reply(struct task *task)
{
    struct collection *collection = (struct collection *)task;
    struct writer writer = {0};
    if (collection->eviction == EVICTION_FAILED)
        call_fail(&collection->call, &collection->error);
    frame_begin(&writer, "reply", collection->call.id);
    put_uint(put_key(&writer, "removed_entries"), collection->removed.entries);
    put_uint(put_key(&writer, "removed_bytes"), collection->removed.bytes);
    put_uint(put_key(&writer, "entries"), collection->left.entries);
    put_uint(put_key(&writer, "bytes"), collection->left.bytes);
    call_reply(&collection->call, &writer, NULL);
    activity_end();
    free(collection);
}

/* A collection finishes even if its client has gone, since half a "clear" is of no use. */
static void after_slice(struct task *task)
{
    struct collection *collection = (struct collection *)task;
    index_forget(&collection->ids);
    buffer_free(&collection->ids);
    if (collection->eviction == EVICTION_UNFINISHED) {
        task_on_database(task, remove_slice, after_slice);
        return;
    }
    if (collection->everything)
        notices_post((struct notice){.kind = NOTICE_CLEARED});
    task_after_database(task, reply);
}

static void start(struct collection *collection)
{
    activity_begin();
    index_save_uses();
    task_on_database(&collection->task, remove_slice, after_slice);
}

static struct collection *new_for(struct connection *connection, const struct packet *packet)
{
    struct collection *collection = NEW(struct collection);
    call_begin(&collection->call, connection, packet, NULL);
    collection->asked = true;
    return collection;
}

void collect_garbage(struct connection *connection, struct packet *packet)
{
    struct collection *collection = new_for(connection, packet);
    wire_value size = get_field(packet->frame.body, "max_size");
    wire_value age = get_field(packet->frame.body, "older_than_ns");
    int64_t now = clock_wall();
    collection->limit = config.max_size;
    if (size)
        collection->limit = get_uint(size);
    if (age && get_uint(age) < (uint64_t)now)
        collection->used_after = now - (int64_t)get_uint(age);
    start(collection);
}

void collect_everything(struct connection *connection, struct packet *packet)
{
    struct collection *collection = new_for(connection, packet);
    collection->everything = true;
    observer_forget_everything(); /* now, or a prediction could refill the cache */
    start(collection);
}

void collect_to_limit(void)
{
    struct collection *collection = NEW(struct collection);
    collection->limit = config.max_size;
    start(collection);
}
