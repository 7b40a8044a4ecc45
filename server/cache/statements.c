#include "server/cache/statements.h"

#include <assert.h>
#include <stdlib.h>

#include "server/base/alloc.h"
#include "server/base/table.h"

struct prepared {
    struct table_entry entry;
    const char *sql; /* the address is the key */
    sqlite3_stmt *statement;
};

struct statements {
    sqlite3 *handle;
    void (*observe)(int code);
    struct table prepared;
    bool in_transaction;
    bool failed; /* in this transaction */
    bool wrote;  /* likewise */
};

static struct statements writer, reader;
static _Thread_local struct statements *db = &writer;

void statements_choose(enum db_connection connection)
{
    if (connection == DB_READER)
        db = &reader;
    else
        db = &writer;
}

bool statements_may_write(void)
{
    return db == &writer;
}

void statements_open(sqlite3 *handle, void (*observe)(int code))
{
    db->handle = handle;
    db->observe = observe;
}

void statements_close(void)
{
    TABLE_FOREACH (struct prepared, prepared, &db->prepared) {
        table_remove(&db->prepared, prepared);
        sqlite3_finalize(prepared->statement);
        free(prepared);
    }
    db->handle = NULL;
}

static void note_failure(int code)
{
    db->failed = true;
    db->observe(code);
}

static sqlite3_stmt *prepare(const char *sql)
{
    struct prepared *prepared = table_find(&db->prepared, (struct span){(char *)&sql, sizeof sql});
    if (prepared)
        return prepared->statement;
    sqlite3_stmt *statement;
    int code = sqlite3_prepare_v2(db->handle, sql, -1, &statement, NULL);
    if (code != SQLITE_OK) {
        note_failure(code);
        return NULL;
    }
    prepared = NEW(struct prepared);
    prepared->sql = sql;
    prepared->statement = statement;
    table_add(&db->prepared, prepared, (struct span){(char *)&prepared->sql, sizeof sql});
    return statement;
}

static int bind_value(sqlite3_stmt *statement, int place, const struct db_value *value)
{
    if (value->is_number)
        return sqlite3_bind_int64(statement, place, value->number);
    return sqlite3_bind_blob64(statement, place, value->bytes.data, value->bytes.size,
                               SQLITE_STATIC);
}

sqlite3_stmt *db_query(const char *sql, const struct db_value *values)
{
    if (db->in_transaction && db->failed)
        return NULL;
    sqlite3_stmt *statement = prepare(sql);
    if (!statement)
        return NULL;
    if (!sqlite3_stmt_readonly(statement))
        db->wrote = true;
    for (int i = 0; i < sqlite3_bind_parameter_count(statement); i++) {
        int code = bind_value(statement, i + 1, &values[i]);
        if (code != SQLITE_OK) {
            note_failure(code);
            return NULL;
        }
    }
    return statement;
}

bool db_next(sqlite3_stmt *rows)
{
    if (!rows)
        return false;
    int code = sqlite3_step(rows);
    if (code == SQLITE_ROW)
        return true;
    if (code != SQLITE_DONE)
        note_failure(code);
    db_abandon(rows);
    return false;
}

void db_abandon(sqlite3_stmt *rows)
{
    sqlite3_reset(rows);
}

void db_finish(sqlite3_stmt *rows)
{
    while (db_next(rows))
        continue;
}

int64_t db_number(sqlite3_stmt *rows)
{
    int64_t number = 0;
    while (db_next(rows))
        number = db_get_int(rows, 0);
    return number;
}

bool db_changed(sqlite3_stmt *statement)
{
    assert(db->in_transaction);
    int before = sqlite3_total_changes(db->handle);
    db_finish(statement);
    return !db->failed && sqlite3_total_changes(db->handle) != before;
}

struct span db_get_bytes(sqlite3_stmt *rows, int column)
{
    const char *data = sqlite3_column_blob(rows, column);
    if (!data)
        data = "";
    return (struct span){data, (size_t)sqlite3_column_bytes(rows, column)};
}

int64_t db_get_int(sqlite3_stmt *rows, int column)
{
    return sqlite3_column_int64(rows, column);
}

uint64_t db_get_uint(sqlite3_stmt *rows, int column)
{
    return (uint64_t)db_get_int(rows, column);
}

void db_enable_triggers(bool enabled)
{
    sqlite3_db_config(db->handle, SQLITE_DBCONFIG_ENABLE_TRIGGER, (int)enabled, (int *)NULL);
}

/* A failure is not noted, since the file is then as it was. */
void db_rebuild(void)
{
    sqlite3_exec(db->handle, "VACUUM", NULL, NULL, NULL);
}

static void begin(const char *sql)
{
    db->failed = false;
    db->in_transaction = true;
    db_finish(db_query(sql, (const struct db_value[]){db_none}));
    db->wrote = false;
}

/* Takes the write lock at once. SQLite does not let a transaction that has begun by reading wait
 * for another daemon's write. */
void db_begin(void)
{
    begin("BEGIN IMMEDIATE");
}

void db_begin_reading(void)
{
    begin("BEGIN");
}

bool db_commit(void)
{
    DB_RUN("COMMIT", db_none);
    db->in_transaction = false;
    if (!sqlite3_get_autocommit(db->handle))
        sqlite3_exec(db->handle, "ROLLBACK", NULL, NULL, NULL);
    if (db->wrote && !db->failed)
        db->observe(SQLITE_OK);
    return !db->failed;
}
