/* A copy of a client's keys (common/key_file.h), for work that may outlast the client's frame. */
#ifndef SERVER_CACHE_KEYRING_H
#define SERVER_CACHE_KEYRING_H

#include "protocol/request.h"

/* Each buffer is empty if the client has not set the variable. */
struct keyring {
    struct buffer trusted_keys;
    struct buffer signing_key;
};

/* Returns a copy of the keys in `sharing`, which must have been checked. */
struct keyring keyring_of(const struct sharing *sharing);
void keyring_free(struct keyring *keyring);

#endif
