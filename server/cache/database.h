/* The SQLite file: its schema and size, and what becomes of one that is damaged, newer or full.
 * Once the loop runs, only database tasks (see task.h) may call these. */
#ifndef SERVER_CACHE_DATABASE_H
#define SERVER_CACHE_DATABASE_H

#include "server/cache/statements.h"

/* For waitlist_park(). */
#define THE_DATABASE "the cache's database"

/* Never fails: a damaged file is set aside, and one that is newer or cannot be written is left
 * alone in favour of a database in memory. `directory` must last. */
void db_open(const char *directory, bool local, uint64_t size_limit);
void db_open_in_memory(uint64_t size_limit);
void db_close(void);
/* What has failed since the last write that succeeded, or NULL. For any thread. */
const char *db_trouble(void);
/* Why results are not reaching the disk, or NULL if they are. A counter may fit where an entry does
 * not, so this lasts until entries are next written. For any thread. */
const char *db_why_not_saving(void);
/* Call after each attempt to add or remove entries. */
void db_note_entry_write(void);
bool db_is_on_disk(void);
/* Whether db_trouble() is a write to the file that a full disk would explain. */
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
/* Does so, and at the totals too, through a connection of its own that holds up no write. It fails
 * if there is damage, or if it cannot tell. For any thread. */
bool db_is_sound(void);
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

/* Gives free pages back to the file system; and the write-ahead log's, if `thorough`. */
void db_shrink(bool thorough);

#endif
