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

struct snapshot {
    struct task task;
    uint64_t values[COUNTER_COUNT];
};

static uint64_t values[COUNTER_COUNT];
static bool changed;

void counters_open(void)
{
    for (size_t i = 0; i < COUNTER_COUNT; i++)
        values[i] = (uint64_t)DB_NUMBER("SELECT value FROM counters WHERE name = ?",
                                        db_bytes(span_of(names[i])));
}

void counter_add(enum counter counter, uint64_t amount)
{
    values[counter] += amount;
    changed |= amount != 0;
}

void counters_zero(void)
{
    memset(values, 0, sizeof values);
    changed = true;
}

static void save(struct task *task)
{
    const struct snapshot *snapshot = (struct snapshot *)task;
    db_begin();
    for (size_t i = 0; i < COUNTER_COUNT; i++)
        DB_RUN("REPLACE INTO counters VALUES (?, ?)", db_bytes(span_of(names[i])),
               db_uint(snapshot->values[i]));
    db_commit();
}

void counters_save(void)
{
    if (!changed)
        return;
    changed = false;
    struct snapshot *snapshot = NEW(struct snapshot);
    memcpy(snapshot->values, values, sizeof values);
    task_on_database(&snapshot->task, save, task_free);
}

void counters_put(struct writer *writer)
{
    for (size_t i = 0; i < COUNTER_COUNT; i++)
        put_uint(put_key(writer, names[i]), values[i]);
}
