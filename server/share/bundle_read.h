/* Reads entries from a bundle (see bundle_format.h). Opening loads the index, and blocks are read
 * and verified on demand. Nothing is locked or written. The calls block. */
#ifndef SERVER_SHARE_BUNDLE_READ_H
#define SERVER_SHARE_BUNDLE_READ_H

#include "common/error.h"
#include "server/cache/entry.h"

struct bundle;

/* Opens the bundle at `path`, and verifies its header and index. Returns NULL with the reason, or a
 * bundle for the caller to close. */
struct bundle *bundle_open(const char *path, struct error *error);
/* Whether the bundle's path still names the file that was opened, and that file is unchanged. */
bool bundle_is_current(const struct bundle *bundle);
const char *bundle_path(const struct bundle *bundle);
/* Accepts NULL. */
void bundle_close(struct bundle *bundle);

/* Returns the number of entries. */
size_t bundle_count(const struct bundle *bundle);
/* Appends to `entries` an opened struct encoded_entry for each entry under `key` whose manifest is
 * not among the digests in `known`. The caller frees the entries, even after a failure. */
bool bundle_find(struct bundle *bundle, const struct digest *key, struct span known,
                 struct buffer *entries, struct error *error);

/* Renumbers the entries in file order, which is the quickest for reading them all. After this call,
 * bundle_find() must not be used. */
void bundle_order_by_place(struct bundle *bundle);
/* Reads entry `number` into `encoded`, opened, for the caller to free. A failure leaves nothing to
 * free. */
bool bundle_read(struct bundle *bundle, size_t number, struct encoded_entry *encoded,
                 struct error *error);

#endif
