/* The request key: a digest of everything in a request that can reach the compiler's answer.
 * docs/cache.md lists it for users. Changing what is hashed here orphans every stored entry. */
#ifndef SERVER_CACHE_KEY_H
#define SERVER_CACHE_KEY_H

#include "protocol/request.h"
#include "server/base/digest.h"

/* The slow part of a key, taken once for each request and on any thread. */
struct request_digests {
    struct digest source;  /* or the inputs of a link */
    struct digest headers; /* the in-memory ones */
};

struct request_digests key_digests(const struct request *request);

struct digest key_of(const struct request *request, const struct request_digests *digests,
                     const struct digest *toolchain);

/* Begins the key of a precompiled header, for the caller to add the leading directives to: the
 * request's, without its source and name expressions, and with only the directory of its name. */
void key_begin_pch(struct hasher *hasher, const struct request *request,
                   const struct request_digests *digests, const struct digest *toolchain);

#endif
