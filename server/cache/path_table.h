/* The path table: what is at each path now, for all manifests to share.
 *
 * A path's state is valid for a request if the state was taken after the request arrived, or if the
 * path is watched (watch.h) and has had no event since. Otherwise the path is checked again, on the
 * pool. The paths that one request lacks are checked together, in a "round", and other requests
 * that need those paths wait for the same round. A path is in at most one round at a time. Digests
 * of files outlast the daemon (saved_digests.h). For the loop's thread. */
#ifndef SERVER_CACHE_PATH_TABLE_H
#define SERVER_CACHE_PATH_TABLE_H

#include "server/base/waitlist.h"
#include "server/manifest/manifest.h"

/* `immutable` is a list of directories, with colons between, or NULL. A path below any of the
 * directories is checked only once. */
void path_table_open(const char *immutable);
void path_table_close(void);

/* The paths whose states a request needs and the table lacks. Zero the struct to begin. */
struct path_query {
    struct round *own;   /* a new round, for the paths that are in no round yet */
    struct round *other; /* a round under way that has some of the other paths */
};

/* Returns the state of the absolute `path`, valid for a request that came at the moment `arrived`;
 * or NULL if the path must be checked first. `hashed` asks for a digest too. The state lasts until
 * the caller returns to the loop.
 *
 * If a change to the path would not show in watch_quiet_since(), lowers `*until` to the moment of
 * the path's check: a request that arrives later cannot use the state. */
const struct path_state *path_table_get(struct span path, bool hashed, moment arrived,
                                        moment *until);
/* Adds a path for which path_table_get() returned NULL. */
void path_query_add(struct path_query *query, struct span path, bool hashed);

/* The round that a query is waiting for. A later query for the same paths can join that round
 * without adding each path. */
struct path_wait {
    struct round *round;
    uint64_t rounds_finished; /* `round` is valid only while this count has not risen */
};

struct path_wait path_query_wait(const struct path_query *query);
/* Makes `query` wait for the same round. Returns false, and does nothing, if the round may have
 * finished. */
bool path_query_rejoin(struct path_query *query, struct path_wait wait);

/* Starts the query's checks, and parks `waiter`, unless NULL, until a round that the query needs
 * has finished. Returns false if the query is empty. */
bool path_query_send(struct path_query *query, struct waiter *waiter);

/* Adopts the digest of a file that a worker has hashed. The file's stamp is checked before the
 * digest is used. */
void path_table_seed(struct span path, const struct path_state *state);
/* Writes new digests to the database. */
void path_table_save(void);
/* Empties the table if there are far more paths than the `needed` number. */
void path_table_trim(size_t needed);
/* Has each path checked again when next asked for, even a watched or immutable path. */
void path_table_check_all_again(void);
/* Gives all watches back to the kernel. A path gets new watches when next asked for. */
void path_table_release_watches(void);

#endif
