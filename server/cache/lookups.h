/* What is at each path now: one table for all manifests.
 *
 * A lookup serves a request if it was taken after the request arrived, or if it is watched and has
 * had no event. Otherwise a round of checks takes it again, off the loop, for all who are waiting.
 * The digests of files are also kept in the database, so a new daemon reads only what changed. */
#ifndef SERVER_CACHE_LOOKUPS_H
#define SERVER_CACHE_LOOKUPS_H

#include "server/base/waitlist.h"
#include "server/cache/manifest.h"

/* `immutable` lists, with colons between, prefixes under which one look is enough. May be NULL. */
void lookups_open(const char *immutable);
void lookups_close(void);

/* The paths that one check could not answer for. A zeroed one is empty. */
struct inquiry {
    struct round *own;   /* gathers those that no round has yet */
    struct round *other; /* a round under way that has some of the rest */
};

/* Returns what is at the absolute `path`, good for a request that `arrived` then; or NULL if that
 * is not known. Unless a change to it would show in watch_quiet_since(), lowers `until` to the
 * moment from which it is good for no request. The sighting lasts until the caller returns to the
 * loop. */
const struct sighting *lookups_get(struct span path, bool hashed, moment arrived, moment *until);
/* Adds a path for which lookups_get() returned NULL. */
void lookups_ask(struct inquiry *inquiry, struct span path, bool hashed);

/* What an inquiry is waiting for, so that the next with the same paths need not ask for each. */
struct pending {
    struct round *round;
    uint64_t rounds_finished; /* `round` is there for as long as no other has */
};

struct pending lookups_pending(const struct inquiry *inquiry);
/* Adds that wait to `inquiry`, unless it may be over. */
bool lookups_rejoin(struct inquiry *inquiry, struct pending pending);

/* Starts the checks, and wakes `waiter`, if given, when it is worth asking again. Returns false if
 * nothing was asked. */
bool lookups_send(struct inquiry *inquiry, struct waiter *waiter);

/* Takes over the digest of a file that a worker hashed. It is checked before it is used. */
void lookups_seed(struct span path, const struct sighting *seen);
/* Writes new digests to the database, and bounds the table. */
void lookups_tidy(void);
size_t lookups_count(void);

#endif
