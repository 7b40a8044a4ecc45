/* A cache entry, and the form in which it travels to other nodes in a bundle or a remote cache.
 *
 *     manifest = manifest.h's encoding, unstamped and concealed (concealed.h); its digest is half
 *                of the entry's id
 *     contents = [result (result.h's map, encoded), name, source, summary, compile time]
 *
 * Safe on any thread. */
#ifndef SERVER_CACHE_ENTRY_H
#define SERVER_CACHE_ENTRY_H

#include "common/buffer.h"
#include "server/base/digest.h"

struct entry_id {
    struct digest key;
    struct digest manifest;
};

struct entry {
    struct entry_id id;
    struct span manifest;
    struct span result;
    struct span name; /* these three serve `ls` and `explain` */
    struct digest source;
    struct span summary;
    int64_t compile_time;
};

/* A digest of `bytes` and of the id, so that damage cannot serve one kernel for another. */
struct digest entry_seal(const struct entry_id *id, struct span bytes);

struct encoded_entry {
    struct entry_id id;
    struct buffer manifest;
    struct buffer contents;
    struct entry entry; /* points into them, after encoded_entry_open() */
};

/* Sets the contents. */
void encoded_entry_fill(struct encoded_entry *encoded, const struct entry *entry);
/* Fails unless it holds a manifest and a result. */
bool encoded_entry_open(struct encoded_entry *encoded);
void encoded_entry_free(struct encoded_entry *encoded);

/* A buffer as an array of encoded entries, which it owns. */
struct encoded_entry *encoded_entries_in(const struct buffer *entries, size_t *count);
void encoded_entries_free(struct buffer *entries);

#endif
