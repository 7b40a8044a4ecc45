/* What is said to Redis or Valkey. These calls block, each command for a bounded time.
 *
 *     warmjit:1:KEY         a hash, from the digest of each manifest to its entry
 *     warmjit:1:KEY:lease   the name of the node that is compiling KEY; it expires
 *     entry                 zstd of [manifest, contents, seal of the contents]; see encoded entry.h
 *
 * KEY is in hex. No script or transaction is used, so any proxy or ACL that allows plain commands
 * will do; the races that this leaves cost a second compile at worst. */
#ifndef SERVER_SHARE_REDIS_H
#define SERVER_SHARE_REDIS_H

#include "common/address.h"
#include "server/cache/entry.h"

struct redis {
    struct address address;
    int64_t timeout;
    int64_t lease_time;
    struct redisContext *context; /* NULL until it is needed, and after a failure */
};

/* The steps of an exchange, which are taken in this order. */
enum redis_step {
    REDIS_CLAIM = 1 << 0,   /* take the lease if it is free */
    REDIS_PEEK = 1 << 1,    /* only see whether it is */
    REDIS_FETCH = 1 << 2,   /* get the entries that are not known here */
    REDIS_RENEW = 1 << 3,   /* keep the lease */
    REDIS_OFFER = 1 << 4,   /* store the encoded entry, unless it is there */
    REDIS_PUBLISH = 1 << 5, /* store it, over whatever is there */
    REDIS_RELEASE = 1 << 6,
};

struct exchange {
    unsigned steps;
    struct digest key;
    char holder[96];              /* this claim's name, unlike any other node's */
    struct buffer known;          /* digests of manifests */
    struct encoded_entry encoded; /* to store */

    bool leased;           /* to this holder */
    bool leased_elsewhere; /* to another */
    bool stored;
    struct buffer fetched; /* opened encoded entries */
};

/* Fails with ERROR_RETRY if the server cannot be reached or is slow, and with another kind if it
 * refuses or holds something damaged. What has been fetched is good either way. */
bool redis_exchange(struct redis *redis, struct exchange *exchange, struct error *error);
void redis_close(struct redis *redis);

#endif
