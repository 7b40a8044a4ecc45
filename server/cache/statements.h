/* A thin layer over SQLite for running statements, each of which is prepared once. A query that
 * fails looks like a query with no rows, so a cache that cannot be read simply misses. Once the
 * loop runs, only database tasks may call these functions. */
#ifndef SERVER_CACHE_STATEMENTS_H
#define SERVER_CACHE_STATEMENTS_H

#include <sqlite3.h>

#include "common/span.h"

enum db_connection { DB_WRITER, DB_READER };

/* Chooses the connection that the calls below use on this thread. The default is the writer. */
void statements_choose(enum db_connection connection);
bool statements_may_write(void);

/* Attaches `handle` to the chosen connection. `observe` gets the code of each failure, and
 * SQLITE_OK for each commit that has written. */
void statements_open(sqlite3 *handle, void (*observe)(int code));
void statements_close(void);

struct db_value {
    bool is_number;
    int64_t number;
    struct span bytes;
};

static inline struct db_value db_int(int64_t number)
{
    return (struct db_value){.is_number = true, .number = number};
}

static inline struct db_value db_uint(uint64_t number)
{
    return db_int((int64_t)number);
}

static inline struct db_value db_bytes(struct span bytes)
{
    return (struct db_value){.bytes = bytes};
}

/* `sql` is a string literal with a "?" for each value; pass db_none if there are no values.
 * DB_QUERY starts a query: call db_next() until that returns false, and keep the values' bytes
 * alive until then. DB_RUN runs a statement to the end, and DB_NUMBER returns what db_number()
 * does. */
#define DB_QUERY(sql, ...) db_query(sql, (const struct db_value[]){__VA_ARGS__})
#define DB_RUN(sql, ...) db_finish(DB_QUERY(sql, __VA_ARGS__))
#define DB_NUMBER(sql, ...) db_number(DB_QUERY(sql, __VA_ARGS__))
#define db_none db_int(0)

sqlite3_stmt *db_query(const char *sql, const struct db_value *values);
bool db_next(sqlite3_stmt *rows);
/* Runs a query to the end, ignoring the rows. */
void db_finish(sqlite3_stmt *rows);
/* Stops a query before db_next() has returned false. */
void db_abandon(sqlite3_stmt *rows);
/* Runs a query to the end. Returns the first column of the last row, or 0 if there is no row. */
int64_t db_number(sqlite3_stmt *rows);
/* Runs a statement inside a transaction, and returns whether any row was changed. */
bool db_changed(sqlite3_stmt *statement);

/* Columns of the current row. The bytes last until the next db_next(). */
struct span db_get_bytes(sqlite3_stmt *rows, int column);
int64_t db_get_int(sqlite3_stmt *rows, int column);
uint64_t db_get_uint(sqlite3_stmt *rows, int column);

/* Chooses whether triggers fire for this connection's statements. */
void db_enable_triggers(bool enabled);
/* Tries to rewrite the database without its free pages, by way of a copy in memory. For a database
 * that is nearly all free pages, that is far quicker than db_shrink(). */
void db_rebuild(void);

/* Transactions. If a statement fails, the later statements are skipped, and db_commit() undoes the
 * earlier statements and returns false. */
void db_begin(void);
void db_begin_reading(void);
bool db_commit(void);

#endif
