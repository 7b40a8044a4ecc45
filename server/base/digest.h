/* SHA-256 digests, of plain bytes or of a list of tagged fields, and their form in hex. */
#ifndef SERVER_BASE_DIGEST_H
#define SERVER_BASE_DIGEST_H

/* OpenSSL's low-level calls are used on purpose. EVP reads a configuration file and loads a
 * provider on first use, and allocates for each digest, which would slow down a cache hit. */
#define OPENSSL_API_COMPAT 0x10101000L
#include <openssl/sha.h>

#include "common/span.h"

struct digest {
    unsigned char bytes[SHA256_DIGEST_LENGTH];
};

/* A digest in progress. Copy the struct to finish a digest and still go on to a longer digest. */
struct hasher {
    SHA256_CTX context;
};

void hasher_begin(struct hasher *hasher);
void hasher_add(struct hasher *hasher, struct span bytes);
/* Adds a tag, a length and `bytes`, so that no two lists of fields hash alike. A span whose data is
 * NULL hashes differently from an empty span. */
void hasher_field(struct hasher *hasher, char tag, struct span bytes);
/* Adds each item of `list` as a field. */
void hasher_list(struct hasher *hasher, char tag, struct spans list);
struct digest hasher_end(struct hasher *hasher);

struct digest digest_of(struct span bytes);
/* Copies `bytes` to `digest`. Fails unless `bytes` has exactly a digest's length. */
bool digest_read(struct digest *digest, struct span bytes);

struct digest_text {
    char text[2 * sizeof(struct digest) + 1];
};

/* Converts to lower-case hex, and back. digest_read_hex() fails on any other text. */
struct digest_text digest_hex(const struct digest *digest);
bool digest_read_hex(struct digest *digest, const char *text);

static inline struct span digest_span(const struct digest *digest)
{
    return (struct span){(const char *)digest->bytes, sizeof digest->bytes};
}

/* Returns the first 64 bits of `digest`, which are enough to tell a few thousand digests apart. */
static inline uint64_t digest_prefix(const struct digest *digest)
{
    uint64_t prefix;
    memcpy(&prefix, digest, sizeof prefix);
    return prefix;
}

static inline bool digest_equal(const struct digest *a, const struct digest *b)
{
    return memcmp(a->bytes, b->bytes, sizeof a->bytes) == 0;
}

/* Whether `list`, which is the bytes of an array of digests, contains `digest`. */
static inline bool digest_is_listed(const struct digest *digest, struct span list)
{
    for (; list.size >= sizeof *digest; list = span_from(list, sizeof *digest))
        if (span_starts(list, digest_span(digest)))
            return true;
    return false;
}

#endif
