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

/* These are stored under the names of release 0.1, and reported under both. */
static const char *const later_names[COUNTER_COUNT] = {
    [COUNTER_SNAPSHOT_BUILDS] = "snapshot_builds",
    [COUNTER_SNAPSHOT_USES] = "snapshot_uses",
    [COUNTER_SNAPSHOT_REDONE] = "snapshot_redone",
};

struct increments {
    struct task task;
    int64_t amounts[COUNTER_COUNT];
};

static struct increments *gathering; /* the loop's; NULL while there are none */

/* The database thread's. */
static int64_t stored[COUNTER_COUNT]; /* as last read, to start a database that is replaced with */
static int64_t unsaved[COUNTER_COUNT];

static void read_stored(void)
{
    for (sqlite3_stmt *rows = DB_QUERY("SELECT name, value FROM counters", db_none);
         db_next(rows);) {
        unsigned counter = span_index(db_get_bytes(rows, 0), names, COUNTER_COUNT);
        if (counter < COUNTER_COUNT)
            stored[counter] = db_get_int(rows, 1);
    }
}

void counters_open(void)
{
    read_stored();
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
        DB_RUN("REPLACE INTO counters VALUES (?, ?)", db_bytes(span_of(names[i])),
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
        int64_t total = total_of(i) < 0 ? 0 : total_of(i); /* two daemons may zero at once */
        put_int(put_key(writer, names[i]), total);
        if (later_names[i])
            put_int(put_key(writer, later_names[i]), total);
        if (zero)
            unsaved[i] = (int64_t)(0 - (uint64_t)stored[i]);
    }
    if (zero)
        write_unsaved();
}
