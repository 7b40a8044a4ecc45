/* SHA-256. */
#ifndef SERVER_BASE_DIGEST_H
#define SERVER_BASE_DIGEST_H

/* The low-level calls: EVP reads a configuration file and loads a provider on first use, and
 * allocates for each digest, which a hit would feel. */
#define OPENSSL_API_COMPAT 0x10101000L
#include <openssl/sha.h>

#include "common/span.h"

struct digest {
    unsigned char bytes[SHA256_DIGEST_LENGTH];
};

/* May be copied, to finish one digest and go on to a longer one. */
struct hasher {
    SHA256_CTX context;
};

void hasher_begin(struct hasher *hasher);
void hasher_add(struct hasher *hasher, struct span bytes);
/* Adds a tag, a length and the bytes, so that no two lists of fields hash alike. A span that was
 * not given differs from an empty one. */
void hasher_field(struct hasher *hasher, char tag, struct span bytes);
void hasher_list(struct hasher *hasher, char tag, struct spans list);
struct digest hasher_end(struct hasher *hasher);

struct digest digest_of(struct span bytes);
/* Fails unless `bytes` has a digest's length. */
bool digest_read(struct digest *digest, struct span bytes);

struct digest_text {
    char text[2 * sizeof(struct digest) + 1];
};

/* In lower-case hex, and back. */
struct digest_text digest_hex(const struct digest *digest);
bool digest_read_hex(struct digest *digest, const char *text);

static inline struct span digest_span(const struct digest *digest)
{
    return (struct span){(const char *)digest->bytes, sizeof digest->bytes};
}

/* The first 64 bits, which are enough to tell a few thousand digests apart. */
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

/* Whether `digest` is among those that are packed in `list`. */
static inline bool digest_is_listed(const struct digest *digest, struct span list)
{
    for (; list.size >= sizeof *digest; list = span_from(list, sizeof *digest))
        if (span_starts(list, digest_span(digest)))
            return true;
    return false;
}

#endif
