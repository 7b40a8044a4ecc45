/* The tables of the cache's database. */
#ifndef SERVER_CACHE_SCHEMA_H
#define SERVER_CACHE_SCHEMA_H

/* The database's format, which is stored as its user_version. */
enum { SCHEMA_VERSION = 1 };

/* Creates the tables in an empty database. origin.c adds one more table, when it is first needed.
 */
extern const char schema_sql[];

#endif
