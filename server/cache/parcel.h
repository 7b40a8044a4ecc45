/* A cache entry, and the form in which it travels to other nodes in a bundle or a remote cache.
 *
 *     manifest = manifest.h's encoding, unstamped; its digest is half of the entry's id
 *     contents = [result (result.h's map, encoded), name, source, recipe, compile time]
 *
 * Safe on any thread. */
#ifndef SERVER_CACHE_PARCEL_H
#define SERVER_CACHE_PARCEL_H

#include "common/buffer.h"
#include "server/base/digest.h"

struct entry_id {
    struct digest key;
    struct digest manifest;
};

struct new_entry {
    struct entry_id id;
    struct span manifest;
    struct span result;
    struct span name; /* these three serve `ls` and `explain` */
    struct digest source;
    struct span recipe;
    int64_t compile_time;
};

/* A digest of `bytes` and of the id, so that damage cannot serve one kernel for another. */
struct digest entry_seal(const struct entry_id *id, struct span bytes);

struct parcel {
    struct entry_id id;
    struct buffer manifest;
    struct buffer contents;
    struct new_entry entry; /* points into them, after parcel_open() */
};

/* Sets the contents. */
void parcel_fill(struct parcel *parcel, const struct new_entry *entry);
/* Fails unless it holds a manifest and a successful result. */
bool parcel_open(struct parcel *parcel);
void parcel_free(struct parcel *parcel);

/* A buffer as an array of parcels, which it owns. */
struct parcel *parcels_in(const struct buffer *parcels, size_t *count);
void parcels_free(struct buffer *parcels);

#endif
