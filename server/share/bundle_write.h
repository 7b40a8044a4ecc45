/* Writing a bundle. These calls block. */
#ifndef SERVER_SHARE_BUNDLE_WRITE_H
#define SERVER_SHARE_BUNDLE_WRITE_H

#include <sys/types.h>

#include "common/error.h"
#include "server/cache/entry.h"

struct bundle_totals {
    uint64_t entries;
    uint64_t bytes;
    uint64_t raw_bytes; /* of the encoded entries, with each manifest counted once */
};

struct bundler;

/* Returns NULL, also if `path` is some other file than a bundle. Nothing is at `path` until
 * bundler_commit(). `mode` is for a new file in a directory that has no default ACL. */
struct bundler *bundler_open(const char *path, mode_t mode, struct error *error);
bool bundler_add(struct bundler *bundler, const struct encoded_entry *encoded, struct error *error);
bool bundler_commit(struct bundler *bundler, struct bundle_totals *totals, struct error *error);
/* Removes what was not committed. Accepts NULL. */
void bundler_free(struct bundler *bundler);

#endif
