/* The key: a digest of everything in a request that can affect the compiler's answer. The table in
 * protocol/request.h says which fields count. Changing how any field is hashed makes every stored
 * entry unreachable. */
#ifndef SERVER_CACHE_KEY_H
#define SERVER_CACHE_KEY_H

#include "protocol/request.h"
#include "server/base/digest.h"

/* A request, with all that is needed to find or store a result. */
struct keyed_request {
    struct packet *packet; /* holds the request's text */
    struct request request;

    /* Set by key_hash_contents(). */
    const struct request *portable; /* the form that is hashed, if not NULL; see base_dirs.h */
    struct digest content;          /* of the source, or of a link's inputs */
    struct digest headers;          /* of the in-memory headers */

    /* Set by the caller, from the request's toolchain. */
    struct digest toolchain; /* of the contents of the compiler's libraries */
    char compiler_title[64];

    struct digest key; /* set by key_make() */
};

/* Returns the form of the request that the key is a digest of. */
static inline const struct request *key_subject(const struct keyed_request *keyed)
{
    if (keyed->portable)
        return keyed->portable;
    return &keyed->request;
}

/* Hashes the request's source and in-memory headers, which is the slow part of a key. Call once for
 * each request, on any thread. `arena` must last as long as the request's text. */
void key_hash_contents(struct keyed_request *keyed, msgpack_zone *arena);
/* Sets `keyed->key`. This is quick, and is repeated if the toolchain's digest changes. */
void key_make(struct keyed_request *keyed);

/* Returns a digest of how the request names its toolchain: paths and settings, but not the contents
 * of any file. */
struct digest key_of_toolchain_spec(const struct request *request);

#endif
