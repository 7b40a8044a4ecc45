#include "server/daemon/verify.h"

#include <stdlib.h>

#include "server/base/task.h"
#include "server/cache/database.h"
#include "server/cache/index.h"
#include "server/cache/repair.h"
#include "server/daemon/activity.h"
#include "server/daemon/config.h"

enum { BATCH = 64 };

struct verification {
    struct task task;
    struct call call;
    struct buffer ids;
    size_t next;
    struct repairs repairs;
    uint64_t entries;
};

static bool repairing;

static size_t id_count(const struct verification *verification)
{
    return xspan(&verification->ids).size / sizeof(struct entry_id);
}

static void check_file(struct task *task)
{
    db_check();
    repair_database();
    store_ids(&((struct verification *)task)->ids);
}

static void check_entries(struct task *task)
{
    struct verification *verification = (struct verification *)task;
    const struct entry_id *ids = (const void *)verification->ids.data;
    for (size_t i = 0; i < BATCH && verification->next < id_count(verification); i++)
        repair_entry(&ids[verification->next++]);
}

static void conclude(struct task *task)
{
    struct verification *verification = (struct verification *)task;
    repair_database();
    repair_totals();
    verification->repairs = repair_report();
    verification->entries = store_totals().entries;
}

static void reply(struct task *task)
{
    struct verification *verification = (struct verification *)task;
    struct writer writer = {0};
    struct error error;
    /* What is in memory would hide that the store no longer has it. */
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
    buffer_free(&verification->ids);
    free(verification);
}

static void go_on(struct task *task)
{
    struct verification *verification = (struct verification *)task;
    activity_note();
    if (verification->call.connection && verification->next < id_count(verification))
        task_on_database(task, check_entries, go_on);
    else
        task_on_database(task, conclude, reply);
}

void verify_cache(struct connection *connection, struct packet *packet)
{
    struct verification *verification = NEW(struct verification);
    call_begin(&verification->call, connection, packet, NULL);
    task_on_database(&verification->task, check_file, go_on);
}

static void repair(struct task *task)
{
    (void)task;
    repair_database();
}

static void on_repaired(struct task *task)
{
    repairing = false;
    index_trim(0); /* some keys have been taken for misses */
    free(task);
}

void verify_repair_if_damaged(void)
{
    if (repairing || !db_is_damaged())
        return;
    repairing = true;
    task_on_database(NEW(struct task), repair, on_repaired);
}
