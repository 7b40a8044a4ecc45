/* What is at each path now: one table of path states for all manifests.
 *
 * A path state serves a request if it was taken after the request arrived, or if its path is
 * watched and has had no event. Otherwise a round of checks takes it again, off the loop, for all
 * who are waiting. A path is in one round at most. The digests of files are also kept in the
 * database, so a new daemon reads only what has changed. */
#ifndef SERVER_CACHE_PATH_TABLE_H
#define SERVER_CACHE_PATH_TABLE_H

#include "server/base/waitlist.h"
#include "server/manifest/manifest.h"

/* `immutable` lists, with colons between, prefixes under which one check is enough. May be NULL. */
void path_table_open(const char *immutable);
void path_table_close(void);

/* The paths whose states a request needs, and the table lacks. A zeroed one is empty. */
struct path_query {
    struct round *own;   /* gathers those that no round has yet */
    struct round *other; /* a round under way that has some of the rest */
};

/* Returns what is at the absolute `path`, good for a request that `arrived` then; or NULL if that
 * is not known. Unless a change to it would show in watch_quiet_since(), lowers `until` to the
 * moment from which it is good for no request. The path state lasts until the caller returns to the
 * loop. */
const struct path_state *path_table_get(struct span path, bool hashed, moment arrived,
                                        moment *until);
/* Adds a path for which path_table_get() returned NULL. */
void path_query_add(struct path_query *query, struct span path, bool hashed);

/* What a query is waiting for, so that the next with the same paths need not ask for each. */
struct path_wait {
    struct round *round;
    uint64_t rounds_finished; /* `round` is there for as long as no other has */
};

struct path_wait path_query_wait(const struct path_query *query);
/* Adds that wait to `query`, unless it may be over. */
bool path_query_rejoin(struct path_query *query, struct path_wait wait);

/* Starts the checks, and wakes `waiter`, if given, when it is worth asking again. Returns false if
 * nothing was asked. */
bool path_query_send(struct path_query *query, struct waiter *waiter);

/* Takes over the digest of a file that a worker hashed. It is checked before it is used. */
void path_table_seed(struct span path, const struct path_state *state);
/* Writes new digests to the database. */
void path_table_save(void);
/* Starts afresh if the table has far more paths than are `needed`. */
void path_table_trim(size_t needed);
/* Has each path checked again when it is next asked for, the watched and immutable ones too. */
void path_table_check_all_again(void);
/* The paths that are still in use get new watches when they are next asked for. */
void path_table_release_watches(void);

#endif
