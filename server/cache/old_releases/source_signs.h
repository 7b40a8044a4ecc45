/* Searches a request and its headers for the constructs that release 0.1 could get wrong. */
#ifndef SERVER_CACHE_OLD_RELEASES_SOURCE_SIGNS_H
#define SERVER_CACHE_OLD_RELEASES_SOURCE_SIGNS_H

#include "protocol/request.h"
#include "server/manifest/manifest.h"

enum sign {
    SIGN_SYSTEM_PATH = 1 << 0, /* a path that starts with /dev, /proc or /sys */
    SIGN_ALIAS = 1 << 1,       /* a header with #pragma once, under two paths with one base name */
    SIGN_UNREAD = 1 << 2,      /* a header changed before it could be read */
    SIGN_PACKING = 1 << 3,     /* #pragma pack, in any spelling */
};

/* Returns the signs in the request's source, name, working directory, options, in-memory headers
 * and variables. */
unsigned signs_in_request(const struct request *request);
/* Returns the signs in the files of `manifest`, whose relative paths start at `cwd`. Blocks, and
 * belongs on a pool thread. */
unsigned signs_in_headers(const struct manifest *manifest, const char *cwd);

#endif
