/* A cache entry: the result of a compile, filed under the request's key and the manifest of the
 * files that the compiler looked at. In a bundle or a remote cache, an entry travels in two encoded
 * parts:
 *
 *     manifest = manifest.h's encoding, without stamps and concealed (concealed.h)
 *     contents = [result (result.h's map, encoded), name, source, summary, compile time]
 *
 * The contents of a signed entry end with a sixth item, the signature (signature.h). Releases that
 * know no signatures skip that item.
 *
 * Safe on any thread. */
#ifndef SERVER_CACHE_ENTRY_H
#define SERVER_CACHE_ENTRY_H

#include "common/buffer.h"
#include "server/base/digest.h"
#include "server/cache/origin.h"

struct entry_id {
    struct digest key;
    struct digest manifest; /* the digest of the encoded manifest */
};

struct entry {
    struct entry_id id;
    struct span manifest;
    struct span result;
    struct span packed_result; /* empty, or see encoded_entry_compress() */
    /* The name, the source's digest and the summary (entry_summary.h) serve `ls` and `explain`. */
    struct span name;
    struct digest source;
    struct span summary;
    int64_t compile_time;
    struct span signature; /* as it travels, and so unchecked; empty if there is none */
};

/* Returns a checksum of `bytes` that also covers the id, so that damage cannot make the cache serve
 * one kernel for another. */
struct digest entry_seal(const struct entry_id *id, struct span bytes);

struct encoded_entry {
    struct entry_id id;
    struct buffer manifest;
    struct buffer contents;
    struct buffer packed_result;
    struct entry entry; /* points into the buffers, after encoded_entry_open() */
    /* From the store, or else from signature_check(). This is no part of the encoding. */
    struct provenance provenance;
};

/* Sets `encoded->contents` to the encoding of `entry`. */
void encoded_entry_fill(struct encoded_entry *encoded, const struct entry *entry);
/* Parses the manifest and the contents into `encoded->entry`. Fails unless the manifest and the
 * result are well formed, and the manifest matches the id. */
bool encoded_entry_open(struct encoded_entry *encoded);
/* The same, for a caller that has opened an entry with the same manifest and manifest id before. */
bool encoded_entry_open_contents(struct encoded_entry *encoded);
/* Compresses the result of an opened entry, so that the database's thread does not have to. */
void encoded_entry_compress(struct encoded_entry *encoded);
void encoded_entry_free(struct encoded_entry *encoded);

/* Returns the items of a buffer that is used as an array of encoded entries, and sets `*count`. The
 * buffer owns the entries, and encoded_entries_free() frees the buffer and the entries. */
struct encoded_entry *encoded_entries_in(const struct buffer *entries, size_t *count);
void encoded_entries_free(struct buffer *entries);

#endif
