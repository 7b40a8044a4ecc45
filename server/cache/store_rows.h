/* How the store's SQL names an entry. For store.c and store_write.c. */
#ifndef SERVER_CACHE_STORE_ROWS_H
#define SERVER_CACHE_STORE_ROWS_H

#include "server/cache/entry.h"
#include "server/cache/statements.h"

/* A condition that selects an entry, and the condition's values for a `struct entry_id *`. */
#define BY_ID "key = ? AND manifest = ?"
#define ID_VALUES(id) db_bytes(digest_span(&(id)->key)), db_bytes(digest_span(&(id)->manifest))

/* Returns the id whose key is in `column` of the current row, and whose manifest is in the next. */
static inline struct entry_id entry_id_in(sqlite3_stmt *rows, int column)
{
    struct entry_id id = {0};
    digest_read(&id.key, db_get_bytes(rows, column));
    digest_read(&id.manifest, db_get_bytes(rows, column + 1));
    return id;
}

#endif
