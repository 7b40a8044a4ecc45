/* Writes a bundle (see bundle_format.h). Entries go to a temporary file, which a commit renames
 * into place, so no reader sees half a bundle. The calls block. */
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

/* Starts a bundle that will be at `path` after bundler_commit(). Returns NULL on failure, which
 * includes `path` holding something other than a bundle. `mode` applies only to a new file in a
 * directory that has no default ACL. */
struct bundler *bundler_open(const char *path, mode_t mode, struct error *error);
bool bundler_add(struct bundler *bundler, const struct encoded_entry *encoded, struct error *error);
/* Writes the index, syncs the file, renames it into place, and fills in `totals`. */
bool bundler_commit(struct bundler *bundler, struct bundle_totals *totals, struct error *error);
/* Frees `bundler`, and removes its temporary file if there was no commit. Accepts NULL. */
void bundler_free(struct bundler *bundler);

#endif
