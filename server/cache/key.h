/* The key: a digest of everything in a request that can reach the compiler's answer. The table in
 * protocol/request.h says which fields those are. A change to how one is hashed orphans every
 * stored entry. */
#ifndef SERVER_CACHE_KEY_H
#define SERVER_CACHE_KEY_H

#include "protocol/request.h"
#include "server/base/digest.h"

/* A request, with all that is needed to find its result or to store one. */
struct keyed_request {
    struct packet *packet; /* holds the request's text */
    struct request request;

    /* Set by key_hash_contents(). */
    const struct request *portable; /* what the key is of, if not `request`; see base_dirs.h */
    struct digest content;          /* of the source, or of a link's inputs */
    struct digest headers;          /* the in-memory ones */

    /* Set by the caller, from the request's toolchain. */
    struct digest toolchain; /* of the contents of its libraries */
    char compiler_title[64];

    struct digest key; /* set by key_make() */
};

static inline const struct request *key_subject(const struct keyed_request *keyed)
{
    return keyed->portable ? keyed->portable : &keyed->request;
}

/* The slow part of a key, taken once for each request and on any thread. `arena` must last as long
 * as the request's text. */
void key_hash_contents(struct keyed_request *keyed, msgpack_zone *arena);
void key_make(struct keyed_request *keyed);

/* Tells apart the toolchains that requests can name, whatever their files hold. */
struct digest key_of_toolchain_spec(const struct request *request);

#endif
