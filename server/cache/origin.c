#include "server/cache/origin.h"

#include <assert.h>

#include "server/cache/statements.h"

/* Stored: never change a name. Words are stored instead of numbers so that a flipped bit cannot
 * turn one origin into another. */
static const char *const names[ORIGIN_COUNT] = {
    [ORIGIN_UNKNOWN] = "unknown",   [ORIGIN_COMPILED] = "compiled", [ORIGIN_UPLOADED] = "uploaded",
    [ORIGIN_IMPORTED] = "imported", [ORIGIN_BUNDLE] = "bundle",     [ORIGIN_REMOTE] = "remote",
    [ORIGIN_UPSTREAM] = "upstream",
};

const char *origin_name(enum entry_origin origin)
{
    assert(origin < ORIGIN_COUNT);
    return names[origin];
}

enum entry_origin origin_named(struct span name)
{
    unsigned index = span_index(name, names, ORIGIN_COUNT);
    if (index == ORIGIN_COUNT)
        return ORIGIN_UNKNOWN;
    return (enum entry_origin)index;
}

bool origins_are_recorded(void)
{
    return DB_NUMBER("SELECT 1 FROM sqlite_master WHERE name = 'origins'", db_none);
}

/* SQLite gives the id of a removed row to a later row, which must not inherit the origin. Two
 * things prevent that: the trigger, which is stored in the database and so fires for an older
 * daemon too, and the copy of the entry's time of creation, which must match. */
static void create_table(void)
{
    DB_RUN("CREATE TABLE origins (entry INTEGER PRIMARY KEY, created INTEGER, origin BLOB)",
           db_none);
    DB_RUN("CREATE TRIGGER origin_removed AFTER DELETE ON entries BEGIN"
           " DELETE FROM origins WHERE entry = old.id; END",
           db_none);
}

void origin_save_for_last_row(enum entry_origin origin, int64_t created)
{
    if (!origins_are_recorded())
        create_table();
    DB_RUN("REPLACE INTO origins VALUES (last_insert_rowid(), ?, ?)", db_int(created),
           db_bytes(span_of(origin_name(origin))));
}

enum entry_origin origin_of_row(int64_t row, int64_t created)
{
    enum entry_origin origin = ORIGIN_UNKNOWN;
    sqlite3_stmt *rows = DB_QUERY(ORIGIN_QUERY, db_int(row), db_int(created));
    while (db_next(rows))
        origin = origin_named(db_get_bytes(rows, 0));
    return origin;
}
