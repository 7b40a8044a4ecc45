/* The address of a remote cache: redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE]. */
#ifndef COMMON_ADDRESS_H
#define COMMON_ADDRESS_H

#include "common/error.h"

enum { ADDRESS_PART_LIMIT = 512 };

struct address {
    char host[ADDRESS_PART_LIMIT];
    char user[ADDRESS_PART_LIMIT]; /* these two may be empty */
    char password[ADDRESS_PART_LIMIT];
    unsigned port;
    unsigned database;
};

/* The error quotes no part of `url`, any of which may be a misplaced password. */
bool address_parse(struct address *address, struct span url, struct error *error);

#endif
