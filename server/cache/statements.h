/* A thin layer for talking to the database. A failure looks like an empty answer: a cache that
 * cannot be read is a cache that misses. Once the loop runs, only database tasks may call these. */
#ifndef SERVER_CACHE_STATEMENTS_H
#define SERVER_CACHE_STATEMENTS_H

#include <sqlite3.h>

#include "common/span.h"

enum db_connection { DB_WRITER, DB_READER };

/* Says which connection the calls below use on this thread. At first that is the writer. */
void statements_choose(enum db_connection connection);
bool statements_may_write(void);

/* `observe` gets the code of each failure, and SQLITE_OK for each commit that has written. */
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

/* `sql` is a literal with one "?" for each value; pass db_none for none. Call db_next() on a query
 * until it returns false, and keep the values' bytes alive until then. */
#define DB_QUERY(sql, ...) db_query(sql, (const struct db_value[]){__VA_ARGS__})
#define DB_RUN(sql, ...) db_finish(DB_QUERY(sql, __VA_ARGS__))
#define DB_NUMBER(sql, ...) db_number(DB_QUERY(sql, __VA_ARGS__))
#define db_none db_int(0)

sqlite3_stmt *db_query(const char *sql, const struct db_value *values);
bool db_next(sqlite3_stmt *rows);
/* Runs a query to its end, or abandons the rest of one that has been begun. */
void db_finish(sqlite3_stmt *rows);
void db_abandon(sqlite3_stmt *rows);
/* The first column of the last row, or 0. */
int64_t db_number(sqlite3_stmt *rows);
/* Runs a statement of a transaction, and says whether it has changed any row. */
bool db_changed(sqlite3_stmt *statement);

/* Bytes last until the next db_next(). */
struct span db_get_bytes(sqlite3_stmt *rows, int column);
int64_t db_get_int(sqlite3_stmt *rows, int column);
uint64_t db_get_uint(sqlite3_stmt *rows, int column);

/* If any statement in between fails, the later ones are skipped, and db_commit() undoes the earlier
 * ones and returns false. */
void db_begin(void);
void db_begin_reading(void);
bool db_commit(void);

#endif
