#include "server/daemon/verify.h"

#include <stdlib.h>

#include "server/base/task.h"
#include "server/cache/database.h"
#include "server/cache/index.h"
#include "server/cache/repair.h"
#include "server/daemon/config.h"
#include "server/daemon/lifecycle.h"

enum { BATCH = 64 };

struct audit {
    struct task task;
    struct call call;
    struct buffer ids;
    size_t next;
    struct repairs repairs;
    uint64_t entries;
};

static bool mending;

static size_t id_count(const struct audit *audit)
{
    return xspan(&audit->ids).size / sizeof(struct entry_id);
}

static void check_file(struct task *task)
{
    db_check();
    repair_database();
    store_ids(&((struct audit *)task)->ids);
}

static void check_entries(struct task *task)
{
    struct audit *audit = (struct audit *)task;
    const struct entry_id *ids = (const void *)audit->ids.data;
    for (size_t i = 0; i < BATCH && audit->next < id_count(audit); i++)
        repair_entry(&ids[audit->next++]);
}

static void conclude(struct task *task)
{
    struct audit *audit = (struct audit *)task;
    repair_database();
    repair_totals();
    audit->repairs = repair_report();
    audit->entries = store_totals().entries;
}

static void reply(struct task *task)
{
    struct audit *audit = (struct audit *)task;
    struct writer writer = {0};
    struct error error;
    /* What is in memory would hide that the store no longer has it. */
    if (audit->repairs.damaged || audit->repairs.rebuilt)
        index_trim(0);
    if (db_trouble()) {
        error_set(&error, ERROR_SERVICE, "cannot use the database in %s: %s", config.places.cache,
                  db_trouble());
        call_fail(&audit->call, &error);
    }
    frame_begin(&writer, "reply", audit->call.id, 3);
    put_uint(put_key(&writer, "entries"), audit->entries);
    put_uint(put_key(&writer, "damaged"), audit->repairs.damaged);
    put_bool(put_key(&writer, "rebuilt"), audit->repairs.rebuilt);
    call_reply(&audit->call, &writer, NULL);
    buffer_free(&audit->ids);
    free(audit);
}

static void go_on(struct task *task)
{
    struct audit *audit = (struct audit *)task;
    lifecycle_note_request();
    if (audit->call.connection && audit->next < id_count(audit))
        task_on_database(task, check_entries, go_on);
    else
        task_on_database(task, conclude, reply);
}

void verify_cache(struct connection *connection, struct packet *packet)
{
    struct audit *audit = NEW(struct audit);
    call_begin(&audit->call, connection, packet, NULL);
    task_on_database(&audit->task, check_file, go_on);
}

static void mend(struct task *task)
{
    (void)task;
    repair_database();
}

static void on_mended(struct task *task)
{
    mending = false;
    index_trim(0); /* some keys have been taken for misses */
    free(task);
}

void verify_mend(void)
{
    if (mending || !db_is_damaged())
        return;
    mending = true;
    task_on_database(NEW(struct task), mend, on_mended);
}
