/* The address of a Redis or Valkey server. */
#ifndef COMMON_REDIS_ADDRESS_H
#define COMMON_REDIS_ADDRESS_H

#include "common/remote_address.h"

enum { ADDRESS_PART_LIMIT = 512 };

struct redis_address {
    char host[ADDRESS_PART_LIMIT];
    char user[ADDRESS_PART_LIMIT]; /* these two may be empty */
    char password[ADDRESS_PART_LIMIT];
    unsigned port;
    unsigned database;
};

/* Returns as an address_form's find_fault() does. */
const char *redis_address_parse(struct redis_address *address, struct span url);

#endif
