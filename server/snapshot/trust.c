/* A record is stored as a row of the table `counters`. The row's name is PREFIX, the compiler's
 * identity in hex, a space and the compiler's title. */
#include "server/snapshot/trust.h"

#include <stdlib.h>

#include "server/base/alloc.h"
#include "server/base/table.h"
#include "server/base/task.h"
#include "server/cache/statements.h"

#define PREFIX "snapshots " WARMJIT_VERSION " "

enum { PASSED = TRUST_TESTED | TRUST_ALL };

struct record {
    struct table_entry entry;
    struct digest compiler;
    char *title;
    unsigned trust;
};

struct update {
    struct task task;
    unsigned trust;
    char name[];
};

static struct table records;

static struct record *find_or_add(const struct digest *compiler, struct span title)
{
    struct record *record = table_find(&records, digest_span(compiler));
    if (!record) {
        record = NEW(struct record);
        record->compiler = *compiler;
        record->title = xstring(title);
        table_add(&records, record, digest_span(&record->compiler));
    }
    return record;
}

void trust_open(void)
{
    for (sqlite3_stmt *rows = DB_QUERY("SELECT name, value FROM counters", db_none);
         db_next(rows);) {
        struct span rest = db_get_bytes(rows, 0);
        if (!span_starts(rest, span_of(PREFIX)))
            continue;
        rest = span_from(rest, strlen(PREFIX));
        struct digest compiler;
        char *hex = xstring(span_cut(&rest, ' '));
        if (digest_read_hex(&compiler, hex))
            find_or_add(&compiler, rest)->trust = (unsigned)db_get_uint(rows, 1);
        free(hex);
    }
}

static void drop(struct record *record)
{
    table_remove(&records, record);
    free(record->title);
    free(record);
}

void trust_close(void)
{
    TABLE_FOREACH (struct record, record, &records)
        drop(record);
}

unsigned trust_of(const struct digest *compiler)
{
    const struct record *record = table_find(&records, digest_span(compiler));
    if (!record)
        return 0;
    return record->trust;
}

/* Keeps a stored TRUST_BROKEN, which another daemon may have written meanwhile. */
static void write_update(struct task *task)
{
    const struct update *update = (struct update *)task;
    struct db_value name = db_bytes(span_of(update->name));
    db_begin();
    if (!(DB_NUMBER("SELECT value FROM counters WHERE name = ?", name) & TRUST_BROKEN))
        DB_RUN("REPLACE INTO counters VALUES (?, ?)", name, db_uint(update->trust));
    db_commit();
}

void trust_set(const struct digest *compiler, const char *title, unsigned trust)
{
    struct record *record = find_or_add(compiler, span_of(title));
    if (record->trust & TRUST_BROKEN)
        return;
    record->trust = trust;
    char *name = xformat(PREFIX "%s %s", digest_hex(compiler).text, record->title);
    struct update *update = xcalloc(sizeof *update + strlen(name) + 1, 1);
    update->trust = trust;
    strcpy(update->name, name);
    free(name);
    task_on_database(&update->task, write_update, task_free);
}

static void delete_rows(struct task *task)
{
    (void)task;
    db_begin();
    DB_RUN("DELETE FROM counters WHERE CAST(name AS TEXT) LIKE 'snapshots %' AND value != ?",
           db_uint(PASSED));
    db_commit();
}

void trust_reset(void)
{
    TABLE_FOREACH (struct record, record, &records)
        if (record->trust != PASSED)
            drop(record);
    task_on_database(NEW(struct task), delete_rows, task_free);
}

void trust_put_passed(struct writer *writer)
{
    struct buffer identities = {0};
    TABLE_FOREACH (struct record, record, &records)
        if (record->trust == PASSED)
            buffer_append(&identities, &record->compiler, sizeof record->compiler);
    put_bytes(writer, xspan(&identities));
    buffer_free(&identities);
}

void trust_put(struct writer *writer)
{
    static const char *const features[] = {"cuts", "names", "macros", "name expressions"};
    put_array(writer, table_count(&records));
    TABLE_FOREACH (struct record, record, &records) {
        size_t outer = map_begin(writer);
        put_bytes(put_key(writer, "compiler"), span_of(record->title));
        put_bool(put_key(writer, "differed"), record->trust & TRUST_BROKEN);
        put_names(put_key(writer, "untrusted"), features, COUNT_OF(features), ~record->trust);
        map_end(writer, outer);
    }
}
