/* The locks that the daemons of one cache directory need in addition to SQLite's own. For the
 * database's thread. */
#ifndef SERVER_CACHE_DATABASE_LOCK_H
#define SERVER_CACHE_DATABASE_LOCK_H

/* Takes the lock that lets one daemon at a time create or replace the database file. Returns a
 * descriptor, which the caller closes to unlock. Returns -1 if the lock cannot be had within
 * `timeout_ms`, and the caller then goes on without the lock. */
int db_lock_opening(const char *directory, int timeout_ms);

enum db_access {
    DB_SHARED,   /* the file system has locks, so SQLite can share the file */
    DB_UNLOCKED, /* no locks, as on some Lustre mounts; no other daemon here has the file */
    DB_TAKEN,    /* no locks, and another daemon of this node has the file */
};

/* Decides how this daemon may use a database on a network file system. An answer other than
 * DB_TAKEN stands until the process ends. */
enum db_access db_lock_network(const char *directory);

#endif
