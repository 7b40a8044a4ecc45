/* Recognises and checks the URL in WARMJIT_REMOTE or WARMJIT_UPSTREAM. SHARED_STORES lists the
 * kinds of shared store, and each row X(name) stands for two objects:
 *
 *     name_address   the form of the URL, in common/name_address.c; clients check the URL too
 *     name_store     the daemon's code for the store; see server/share/shared_store.h */
#ifndef COMMON_REMOTE_ADDRESS_H
#define COMMON_REMOTE_ADDRESS_H

#include "common/buffer.h"
#include "common/error.h"

/* The value of either variable that stands for no store. */
#define NO_STORE "none"

#define SHARED_STORES(X) X(file) X(redis) X(s3)

enum {
#define X(name) SHARED_STORE_##name,
    SHARED_STORES(X)
#undef X
        SHARED_STORE_COUNT
};

struct address_form {
    const char *const *schemes; /* the usual scheme comes first, and NULL last */
    const char *syntax;         /* for messages */
    /* Checks a URL that has a scheme from `schemes`. Returns NULL, or what is wrong, in words that
     * follow the variable's name. The words must not quote the URL, which may hold a password. */
    const char *(*find_fault)(struct span url);
    /* Optional. Appends to a URL the variables of this process that the daemon needs for reaching
     * the store. `find_fault` checks those too. */
    void (*append_variables)(struct buffer *address);
};

#define X(name) extern const struct address_form name##_address;
SHARED_STORES(X)
#undef X

/* Returns the SHARED_STORE_* constant for the scheme of `url`, or SHARED_STORE_COUNT if the scheme
 * is unknown. */
size_t remote_address_kind(struct span url);
/* Fails, with an error that names `variable` and gives the expected syntax, if `url` is not a valid
 * address. */
bool store_address_check(const char *variable, struct span url, struct error *error);
/* The same, for WARMJIT_REMOTE. */
bool remote_address_check(struct span url, struct error *error);

/* Appends to the empty buffer `address` what a client sends to the daemon for `url`: the URL, with
 * any variables that its kind of store needs. Fails as store_address_check() does. An empty `url`
 * stays empty. */
bool store_address_complete(const char *variable, struct span url, struct buffer *address,
                            struct error *error);

#endif
