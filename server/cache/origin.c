#include "server/cache/origin.h"

#include <assert.h>

#include "server/base/alloc.h"
#include "server/cache/statements.h"

#define FALSE_SIGNATURE "false"

/* Stored: never change a name. Words are stored instead of numbers so that a flipped bit cannot
 * turn one origin into another. */
static const char *const names[ORIGIN_COUNT] = {
    [ORIGIN_UNKNOWN] = "unknown",   [ORIGIN_COMPILED] = "compiled", [ORIGIN_UPLOADED] = "uploaded",
    [ORIGIN_IMPORTED] = "imported", [ORIGIN_BUNDLE] = "bundle",     [ORIGIN_REMOTE] = "remote",
    [ORIGIN_UPSTREAM] = "upstream", [ORIGIN_REPLAYED] = "replayed",
};

const char *origin_name(enum entry_origin origin)
{
    assert(origin < ORIGIN_COUNT);
    return names[origin];
}

bool origin_is_own(enum entry_origin origin)
{
    return origin == ORIGIN_COMPILED || origin == ORIGIN_UPLOADED;
}

struct provenance provenance_decode(struct span stored)
{
    unsigned index = span_index(span_cut(&stored, ':'), names, ORIGIN_COUNT);
    if (index == ORIGIN_COUNT)
        return (struct provenance){0};
    struct provenance provenance = {.origin = (enum entry_origin)index};
    if (stored.size == sizeof provenance.signature) {
        provenance.signed_as = TRULY_SIGNED;
        memcpy(&provenance.signature, stored.data, stored.size);
    } else if (span_is(stored, FALSE_SIGNATURE)) {
        provenance.signed_as = FALSELY_SIGNED;
    } else if (stored.size) {
        return (struct provenance){0};
    }
    return provenance;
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

void provenance_save_for_last_row(const struct provenance *provenance, int64_t created)
{
    if (!origins_are_recorded())
        create_table();
    struct buffer stored = {0};
    buffer_printf(&stored, "%s", origin_name(provenance->origin));
    if (provenance->signed_as == TRULY_SIGNED) {
        buffer_printf(&stored, ":");
        buffer_append(&stored, &provenance->signature, sizeof provenance->signature);
    } else if (provenance->signed_as == FALSELY_SIGNED) {
        buffer_printf(&stored, ":" FALSE_SIGNATURE);
    }
    DB_RUN("REPLACE INTO origins VALUES (last_insert_rowid(), ?, ?)", db_int(created),
           db_bytes(xspan(&stored)));
    buffer_free(&stored);
}

struct provenance provenance_of_row(int64_t row, int64_t created)
{
    struct provenance provenance = {0};
    sqlite3_stmt *rows = DB_QUERY(ORIGIN_QUERY, db_int(row), db_int(created));
    while (db_next(rows))
        provenance = provenance_decode(db_get_bytes(rows, 0));
    return provenance;
}
