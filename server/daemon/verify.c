#include "server/daemon/verify.h"

#include <stdlib.h>

#include "common/clock.h"
#include "server/base/task.h"
#include "server/cache/database.h"
#include "server/cache/index.h"
#include "server/cache/repair.h"
#include "server/daemon/activity.h"
#include "server/daemon/config.h"

/* A verification runs these functions in order: prepare(), check_file_aside() on the pool,
 * check_file(), check_some_entries() until all are done, conclude() and reply(). */
struct verification {
    struct task task;
    struct call call;
    bool file_is_sound; /* as db_is_sound() has shown */
    struct store_walk walk;
    struct repairs repairs;
    uint64_t entries;
};

static bool repairing;

static void prepare(struct task *task)
{
    (void)task;
    db_shrink(true);
}

static void check_file_aside(struct task *task)
{
    ((struct verification *)task)->file_is_sound = db_is_sound();
}

/* db_check() holds up the database's thread while it reads the whole file, so it runs only if the
 * check on the pool has not shown the file to be sound. */
static void check_file(struct task *task)
{
    if (!((struct verification *)task)->file_is_sound)
        db_check();
    repair_database();
}

static void check_some_entries(struct task *task)
{
    struct verification *verification = (struct verification *)task;
    int64_t began = clock_now();
    for (struct entry_id id; store_walk_on(&verification->walk, &id);) {
        repair_entry(&id);
        if (database_slice_is_over(began))
            break;
    }
}

static void conclude(struct task *task)
{
    struct verification *verification = (struct verification *)task;
    repair_database();
    if (!verification->file_is_sound)
        repair_totals();
    verification->repairs = repair_report();
    verification->entries = store_totals().entries;
}

static void reply(struct task *task)
{
    struct verification *verification = (struct verification *)task;
    struct writer writer = {0};
    struct error error;
    /* Entries in memory would hide that the store has lost them. */
    if (verification->repairs.damaged || verification->repairs.rebuilt)
        index_trim(0);
    if (db_trouble()) {
        error_set(&error, ERROR_SERVICE, "cannot use the database in %s: %s", config.places.cache,
                  db_trouble());
        call_fail(&verification->call, &error);
    }
    frame_begin(&writer, "reply", verification->call.id);
    put_uint(put_key(&writer, "entries"), verification->entries);
    put_uint(put_key(&writer, "damaged"), verification->repairs.damaged);
    put_bool(put_key(&writer, "rebuilt"), verification->repairs.rebuilt);
    call_reply(&verification->call, &writer, NULL);
    activity_end();
    free(verification);
}

static void after_slice(struct task *task)
{
    struct verification *verification = (struct verification *)task;
    if (verification->call.connection && !verification->walk.ended)
        task_on_database(task, check_some_entries, after_slice);
    else
        task_on_database(task, conclude, reply);
}

static void on_checked_aside(struct task *task)
{
    task_on_database(task, check_file, after_slice);
}

static void on_prepared(struct task *task)
{
    task_on_pool(task, check_file_aside, on_checked_aside);
}

void verify_cache(struct connection *connection, struct packet *packet)
{
    struct verification *verification = NEW(struct verification);
    call_begin(&verification->call, connection, packet, NULL);
    activity_begin();
    task_on_database(&verification->task, prepare, on_prepared);
}

static void repair(struct task *task)
{
    (void)task;
    repair_database();
}

static void on_repaired(struct task *task)
{
    repairing = false;
    index_trim(0); /* keys that could not be read were remembered as having no entries */
    free(task);
}

void verify_repair_if_damaged(void)
{
    if (repairing || !db_is_damaged())
        return;
    repairing = true;
    task_on_database(NEW(struct task), repair, on_repaired);
}
