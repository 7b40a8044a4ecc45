/* The SQLite file behind the cache: opening the file, and coping with a file that is damaged, is
 * from a newer release, or is on a full disk. A cache that cannot use its file carries on in
 * memory. Once the loop runs, only database tasks (see task.h) may call these functions, except
 * where noted. */
#ifndef SERVER_CACHE_DATABASE_H
#define SERVER_CACHE_DATABASE_H

#include "server/cache/database_size.h"
#include "server/cache/statements.h"

/* What a request is waiting for, for waitlist_park(). */
#define THE_DATABASE "the cache's database"

/* Opens cache.db in `directory`, and never fails. A damaged file is set aside. A file that is from
 * a newer release or cannot be written is left alone, and a database in memory is used instead.
 * `local` is false on a network file system. The string `directory` must last until db_close(). */
void db_open(const char *directory, bool local, uint64_t size_limit);
void db_open_in_memory(uint64_t size_limit);
void db_close(void);
/* Returns what has failed since the last successful write, or NULL. For any thread. */
const char *db_trouble(void);
/* Returns why results are not reaching the disk, or NULL. A counter may fit where an entry does
 * not, so unlike db_trouble() this reason lasts until entries are next written. For any thread. */
const char *db_why_not_saving(void);
/* Call after each attempt to add or remove entries. */
void db_note_entry_write(void);
bool db_is_on_disk(void);
/* Whether db_trouble() is a write to the file that a full disk would explain. */
bool db_lacks_room(void);
/* Whether a daemon that started now would store what this daemon cannot: the file has been removed
 * or replaced, or could not be opened before and can be now. */
bool db_is_superseded(void);
/* Replaces the file with an empty database. This works on a full disk. */
void db_start_over(void);

/* Whether a statement has found the file to be damaged. For any thread. */
bool db_is_damaged(void);
/* Checks the whole file, for db_is_damaged(). */
void db_check(void);
/* Checks the whole file and the stored totals, through a separate connection that delays no write.
 * Returns false if there is damage, or if the check cannot be made. For any thread. */
bool db_is_sound(void);
/* Sets a damaged file aside, and opens an empty database. Returns the path of a file that this
 * daemon or an earlier daemon has set aside and not yet disposed of; or NULL. */
const char *db_find_damaged(void);
/* Removes the file that was set aside, or keeps the file as cache.db.damaged. */
void db_dispose_of_damaged(bool keep);

#endif
