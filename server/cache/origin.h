/* Where each stored entry came from, and who has signed the entry.
 *
 * Origins have a table of their own, so that a daemon of release 0.2 can still read and write the
 * same database. The first write of an entry creates that table. An entry that has no row there, as
 * none that an earlier release stores has, is of unknown origin.
 *
 * An origin never leaves the database: a bundle or a remote cache cannot claim an origin for the
 * entries that it holds. The stored value is the origin's name, and for a signed entry also a colon
 * and then the struct signature, or the word "false". */
#ifndef SERVER_CACHE_ORIGIN_H
#define SERVER_CACHE_ORIGIN_H

#include "common/key_file.h"

enum entry_origin {
    ORIGIN_UNKNOWN,
    ORIGIN_COMPILED, /* a worker of one of this cache's daemons ran the compiler */
    ORIGIN_UPLOADED, /* a caller such as Triton has compiled, and supplied the files */
    ORIGIN_REPLAYED, /* such files came unasked, as from a recording */
    ORIGIN_IMPORTED, /* by `warmjit import` */
    ORIGIN_BUNDLE,   /* read from a bundle in WARMJIT_BUNDLES */
    ORIGIN_REMOTE,   /* fetched from the remote cache */
    ORIGIN_UPSTREAM, /* fetched from the store in WARMJIT_UPSTREAM */
    ORIGIN_COUNT
};

/* See signature.h. */
struct signature {
    unsigned char signer[ED25519_KEY_SIZE]; /* the public key */
    unsigned char proof[64];
};

/* What this node knows of an entry. A zeroed struct stands for knowing nothing. */
struct provenance {
    enum entry_origin origin;
    enum { UNSIGNED, TRULY_SIGNED, FALSELY_SIGNED } signed_as; /* as admission has found */
    struct signature signature;                                /* if TRULY_SIGNED */
};

/* Selects the stored provenance for the values of `id` and `created` in a row of `entries`. */
#define ORIGIN_QUERY "SELECT origin FROM origins WHERE entry = ? AND created = ?"

/* Returns the word that the database stores and `warmjit ls --json` shows. */
const char *origin_name(enum entry_origin origin);
/* Whether the entry was compiled by this cache's user, and so needs no signature and may be given
 * one. */
bool origin_is_own(enum entry_origin origin);
/* Reads a stored value. Anything malformed is of unknown origin, and unsigned. */
struct provenance provenance_decode(struct span stored);

/* Records the provenance of the row that the current transaction has last inserted, whose entry has
 * `created` as its time of creation. Blocks, and belongs in a database task. */
void provenance_save_for_last_row(const struct provenance *provenance, int64_t created);
/* Whether the database has the table of origins. Blocks likewise. */
bool origins_are_recorded(void);
/* Returns the provenance of a row of `entries`. Call only if origins_are_recorded(). */
struct provenance provenance_of_row(int64_t row, int64_t created);

#endif
