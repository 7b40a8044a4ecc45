/* Where each stored entry came from.
 *
 * Origins have a table of their own, so that a daemon of release 0.2 can still read and write the
 * same database. The first write of an entry creates that table. An entry that has no row there, as
 * none that an earlier release stores has, is of unknown origin.
 *
 * An origin never leaves the database: a bundle or a remote cache cannot claim an origin for the
 * entries that it holds. */
#ifndef SERVER_CACHE_ORIGIN_H
#define SERVER_CACHE_ORIGIN_H

#include "common/span.h"

enum entry_origin {
    ORIGIN_UNKNOWN,
    ORIGIN_COMPILED, /* a worker of one of this cache's daemons ran the compiler */
    ORIGIN_UPLOADED, /* a caller such as Triton supplied the files, perhaps from a recording */
    ORIGIN_IMPORTED, /* by `warmjit import` */
    ORIGIN_BUNDLE,   /* read from a bundle in WARMJIT_BUNDLES */
    ORIGIN_REMOTE,   /* fetched from the remote cache */
    ORIGIN_UPSTREAM, /* fetched from the store in WARMJIT_UPSTREAM */
    ORIGIN_COUNT
};

/* Selects the name of the origin for the values of `id` and `created` in a row of `entries`. */
#define ORIGIN_QUERY "SELECT origin FROM origins WHERE entry = ? AND created = ?"

/* Returns the word that the database stores and `warmjit ls --json` shows. */
const char *origin_name(enum entry_origin origin);
/* The reverse. Returns ORIGIN_UNKNOWN for any other text. */
enum entry_origin origin_named(struct span name);

/* Records the origin of the row that the current transaction has last inserted, whose entry has
 * `created` as its time of creation. Blocks, and belongs in a database task. */
void origin_save_for_last_row(enum entry_origin origin, int64_t created);
/* Whether the database has the table of origins. Blocks likewise. */
bool origins_are_recorded(void);
/* Returns the origin of a row of `entries`. Call only if origins_are_recorded(). */
enum entry_origin origin_of_row(int64_t row, int64_t created);

#endif
