/* How large the database may grow, and how large it is. Once the loop runs, only database tasks may
 * call these functions. */
#ifndef SERVER_CACHE_DATABASE_SIZE_H
#define SERVER_CACHE_DATABASE_SIZE_H

#include "common/base.h"

enum { DB_PAGE_BYTES = 4096 };

/* Returns the size limit that holds from now on. `chosen` says whether the limit given to db_open()
 * came from the user. A daemon that happens to be started without the user's WARMJIT_MAX_SIZE must
 * not evict down to the default, so a chosen limit above `by_default` is stored for later daemons.
 */
uint64_t db_settle_size_limit(bool chosen, uint64_t by_default);
/* Returns WARMJIT_MAX_SIZE, or less for a database in memory. */
uint64_t db_size_limit(void);
/* Returns how many rows a secondary table, such as the list of misses, may keep: `most`, or fewer
 * if the size limit is small. */
int64_t db_row_limit(int64_t most);
/* Returns the most bytes that the database's files take on disk, except during a large commit. */
uint64_t db_footprint(void);
/* Returns how many bytes a transaction may put in the log, with the files kept within the limit. */
uint64_t db_transaction_room(void);
/* Gives free pages back to the file system. If `thorough`, also empties the write-ahead log. */
void db_shrink(bool thorough);

/* ---- For database.c. ---- */

void db_size_set_limit(uint64_t limit);
void db_size_set_in_memory(bool in_memory);
/* Returns the size at which the write-ahead log is checkpointed and cut back. */
uint64_t db_log_size(void);

#endif
