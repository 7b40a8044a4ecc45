/* The SQLite file, and a thin layer for talking to it.
 *
 * Once the loop runs, only database tasks (see task.h) may call these. A failure is logged and then
 * looks like an empty answer: a cache that cannot be read is a cache that misses. */
#ifndef SERVER_CACHE_DATABASE_H
#define SERVER_CACHE_DATABASE_H

#include <sqlite3.h>

#include "common/span.h"

/* Never fails: a damaged file is set aside, and one that is newer or cannot be written is left
 * alone in favour of a database in memory. */
void db_open(const char *directory, bool local, uint64_t size_limit);
void db_close(void);
/* Why results are not reaching the disk, or NULL if they are. For any thread. */
const char *db_trouble(void);
bool db_is_on_disk(void);
/* Whether that trouble is a write to the file that a full disk would explain. */
bool db_lacks_room(void);
/* Whether a daemon that started now would store what this one cannot: the file has been removed or
 * replaced, or could not be opened and now can. */
bool db_is_superseded(void);
/* Replaces the file with an empty one, which takes no room on the disk to do. */
void db_start_over(void);

/* Whether a statement has found the file itself to be damaged. For any thread. */
bool db_is_damaged(void);
/* Looks for such damage everywhere. */
void db_check(void);
/* Replaces a damaged file with an empty one. Returns the path of a file that has been set aside,
 * perhaps by an earlier daemon, and not yet disposed of; or NULL. */
const char *db_find_damaged(void);
/* Removes that file, or keeps it as cache.db.damaged. */
void db_dispose_of_damaged(bool keep);

/* A daemon that happens to be started without the user's WARMJIT_MAX_SIZE must not evict down to
 * the default, so a larger limit is kept. `chosen` says whether db_open()'s came from the user.
 * Returns the one that holds. */
uint64_t db_settle_size_limit(bool chosen, uint64_t by_default);
/* WARMJIT_MAX_SIZE, or less for a database in memory. */
uint64_t db_size_limit(void);
/* How many rows a table of side matters may keep: `most`, unless the size limit is small. */
int64_t db_row_limit(int64_t most);
/* The most that its files take on disk, apart from a large commit. */
uint64_t db_footprint(void);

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

/* Bytes last until the next db_next(). */
struct span db_get_bytes(sqlite3_stmt *rows, int column);
int64_t db_get_int(sqlite3_stmt *rows, int column);
uint64_t db_get_uint(sqlite3_stmt *rows, int column);

/* If any statement in between fails, the later ones are skipped, and db_commit() undoes the earlier
 * ones and returns false. */
void db_begin(void);
bool db_commit(void);
/* Gives free pages back to the file system; and the write-ahead log's, if `thorough`. */
void db_shrink(bool thorough);

#endif
