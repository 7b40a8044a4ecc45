/* Parses the redis:// form of WARMJIT_REMOTE, which names a Redis or Valkey server. The user, the
 * password and the host are percent-decoded. */
#ifndef COMMON_REDIS_ADDRESS_H
#define COMMON_REDIS_ADDRESS_H

#include "common/remote_address.h"

enum { ADDRESS_PART_LIMIT = 512 };

struct redis_address {
    char host[ADDRESS_PART_LIMIT];
    char user[ADDRESS_PART_LIMIT]; /* the user and the password may be empty */
    char password[ADDRESS_PART_LIMIT];
    unsigned port;
    unsigned database;
};

/* Parses `url` into `address`. Returns NULL on success, and otherwise what is wrong, in words that
 * can follow "WARMJIT_REMOTE" in a message. */
const char *redis_address_parse(struct redis_address *address, struct span url);

#endif
