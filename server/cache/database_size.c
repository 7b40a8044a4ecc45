#include "server/cache/database_size.h"

#include "server/cache/statements.h"

enum {
    LARGEST_LOG = 1 << 20,
    MEMORY_LIMIT = 64 << 20,
    /* The index of the write-ahead log, and the pages that any commit touches. */
    FIXED_OVERHEAD = 128 << 10,
};

static uint64_t size_limit;
static bool is_in_memory;

void db_size_set_limit(uint64_t limit)
{
    size_limit = limit;
}

void db_size_set_in_memory(bool in_memory)
{
    is_in_memory = in_memory;
}

uint64_t db_log_size(void)
{
    if (size_limit / 16 < LARGEST_LOG)
        return size_limit / 16;
    return LARGEST_LOG;
}

uint64_t db_settle_size_limit(bool chosen, uint64_t by_default)
{
    struct db_value name = db_bytes(span_of("max_size"));
    uint64_t stored = (uint64_t)DB_NUMBER("SELECT value FROM counters WHERE name = ?", name);
    uint64_t to_store = 0;
    if (size_limit > by_default)
        to_store = size_limit;
    if (!chosen && stored > size_limit)
        size_limit = stored;
    else if (chosen && stored != to_store)
        DB_RUN("REPLACE INTO counters VALUES (?, ?)", name, db_uint(to_store));
    return size_limit;
}

uint64_t db_size_limit(void)
{
    if (is_in_memory && size_limit > MEMORY_LIMIT)
        return MEMORY_LIMIT;
    return size_limit;
}

int64_t db_row_limit(int64_t most)
{
    enum { LIMIT_BYTES_PER_ROW = 2048, FEWEST = 64 }; /* a row takes about an eighth of its share */
    uint64_t rows = db_size_limit() / LIMIT_BYTES_PER_ROW + FEWEST;
    if (rows < (uint64_t)most)
        return (int64_t)rows;
    return most;
}

uint64_t db_footprint(void)
{
    int64_t pages =
        DB_NUMBER("PRAGMA page_count", db_none) - DB_NUMBER("PRAGMA freelist_count", db_none);
    return (uint64_t)(pages * DB_NUMBER("PRAGMA page_size", db_none)) + 3 * db_log_size() +
           FIXED_OVERHEAD;
}

uint64_t db_transaction_room(void)
{
    uint64_t room = db_log_size();
    uint64_t footprint = db_footprint();
    if (db_size_limit() > footprint)
        room += (db_size_limit() - footprint) / 2; /* the other half is for the file itself */
    return room;
}

void db_shrink(bool thorough)
{
    DB_RUN("PRAGMA incremental_vacuum", db_none);
    if (thorough)
        DB_RUN("PRAGMA wal_checkpoint(TRUNCATE)", db_none);
}
