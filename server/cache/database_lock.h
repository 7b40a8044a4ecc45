/* What the daemons that share one cache directory need beside SQLite's own locks. For the
 * database's thread. */
#ifndef SERVER_CACHE_DATABASE_LOCK_H
#define SERVER_CACHE_DATABASE_LOCK_H

/* Only one at a time may create or replace the file. Returns a descriptor to close afterwards; or
 * -1 if there is no lock to be had within `patience` milliseconds, and the caller goes on without.
 */
int db_lock_opening(const char *directory, int patience);

enum db_access {
    DB_SHARED,   /* the file system has locks */
    DB_UNLOCKED, /* it has none, as Lustre may not, and no other daemon of this node has the file */
    DB_TAKEN,
};

/* For a directory on a network file system. Any answer but the last stands until the process ends.
 */
enum db_access db_lock_network(const char *directory);

#endif
