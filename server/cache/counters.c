#include "server/cache/counters.h"

#include <stdlib.h>

#include "server/base/alloc.h"
#include "server/base/task.h"
#include "server/cache/database.h"

static const char *const names[] = {
#define X(constant, name) [constant] = (name),
    COUNTERS(X)
#undef X
};

/* The name of the counter's row in the database. Three rows are older than snapshots, and keep the
 * names that the database format gave them. */
static struct span stored_name(size_t counter)
{
    switch (counter) {
    case COUNTER_SNAPSHOT_BUILDS:
        return span_of("pch_builds");
    case COUNTER_SNAPSHOT_USES:
        return span_of("pch_uses");
    case COUNTER_SNAPSHOT_REDONE:
        return span_of("pch_redone");
    default:
        return span_of(names[counter]);
    }
}

struct increments {
    struct task task;
    int64_t amounts[COUNTER_COUNT];
};

static struct increments *gathering; /* for the loop's thread; NULL while all are 0 */

/* For the database's thread. `stored` has the totals as last read, from which a database that
 * replaces a damaged file starts. `unsaved` has the amounts that could not yet be written. */
static int64_t stored[COUNTER_COUNT];
static int64_t unsaved[COUNTER_COUNT];

static void read_stored(void)
{
    for (sqlite3_stmt *rows = DB_QUERY("SELECT name, value FROM counters", db_none);
         db_next(rows);) {
        for (size_t i = 0; i < COUNTER_COUNT; i++)
            if (span_equal(db_get_bytes(rows, 0), stored_name(i)))
                stored[i] = db_get_int(rows, 1);
    }
}

void counters_open(void)
{
    read_stored();
}

void counter_increment(enum counter counter)
{
    counter_add(counter, 1);
}

void counter_add(enum counter counter, uint64_t amount)
{
    if (!amount)
        return;
    if (!gathering)
        gathering = NEW(struct increments);
    gathering->amounts[counter] += (int64_t)amount;
}

/* A damaged value may be anything, so sums wrap. */
static int64_t total_of(size_t counter)
{
    return (int64_t)((uint64_t)stored[counter] + (uint64_t)unsaved[counter]);
}

static void write_unsaved(void)
{
    db_begin();
    read_stored();
    for (size_t i = 0; i < COUNTER_COUNT; i++)
        DB_RUN("REPLACE INTO counters VALUES (?, ?)", db_bytes(stored_name(i)),
               db_int(total_of(i)));
    if (!db_commit())
        return;
    for (size_t i = 0; i < COUNTER_COUNT; i++) {
        stored[i] = total_of(i);
        unsaved[i] = 0;
    }
}

static void save(struct task *task)
{
    for (size_t i = 0; i < COUNTER_COUNT; i++)
        unsaved[i] += ((struct increments *)task)->amounts[i];
    write_unsaved();
}

void counters_save(void)
{
    if (gathering)
        task_on_database(&gathering->task, save, task_free);
    gathering = NULL;
}

void counters_put(struct writer *writer, bool zero)
{
    read_stored();
    for (size_t i = 0; i < COUNTER_COUNT; i++) {
        int64_t total = total_of(i);
        if (total < 0)
            total = 0; /* two daemons have reset the counter at once */
        put_int(put_key(writer, names[i]), total);
        if (zero)
            unsaved[i] = (int64_t)(0 - (uint64_t)stored[i]);
    }
    if (zero)
        write_unsaved();
}
