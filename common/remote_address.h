/* The kinds of shared store that WARMJIT_REMOTE can name. Each row X(name) gives:
 *
 *     name_address   the form of its URL, in common/name_address.c, which clients check too
 *     name_store     what uses it, in server/share; see server/share/shared_store.h */
#ifndef COMMON_REMOTE_ADDRESS_H
#define COMMON_REMOTE_ADDRESS_H

#include "common/error.h"

#define SHARED_STORES(X) X(file) X(redis)

enum {
#define X(name) SHARED_STORE_##name,
    SHARED_STORES(X)
#undef X
        SHARED_STORE_COUNT
};

struct address_form {
    const char *const *schemes; /* the usual one first, and NULL last */
    const char *syntax;         /* for messages */
    /* Returns what is wrong with a URL that has one of the schemes, in words that follow
     * "WARMJIT_REMOTE"; or NULL. They quote no part of it, since any may be a password. */
    const char *(*find_fault)(struct span url);
};

#define X(name) extern const struct address_form name##_address;
SHARED_STORES(X)
#undef X

/* The row of the kind of store that `url` is for; or SHARED_STORE_COUNT. */
size_t remote_address_kind(struct span url);
bool remote_address_check(struct span url, struct error *error);
/* Copies `text`, and a NUL, with each %XX decoded. Fails if that gives a NUL or does not fit. */
bool url_decode(char *out, size_t room, struct span text);

#endif
