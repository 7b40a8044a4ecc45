/* Reading a bundle, with no lock and no write. These calls block. */
#ifndef SERVER_SHARE_BUNDLE_READ_H
#define SERVER_SHARE_BUNDLE_READ_H

#include "common/error.h"
#include "server/cache/entry.h"

struct bundle;

/* Checks the header and the index, or returns NULL with the reason. */
struct bundle *bundle_open(const char *path, struct error *error);
/* Whether its path still names the file that was opened, as it was then. */
bool bundle_is_current(const struct bundle *bundle);
const char *bundle_path(const struct bundle *bundle);
/* Accepts NULL. */
void bundle_close(struct bundle *bundle);

size_t bundle_count(const struct bundle *bundle);
/* Appends an opened encoded entry for each entry under `key` whose manifest is not among `known`.
 */
bool bundle_find(struct bundle *bundle, const struct digest *key, struct span known,
                 struct buffer *entries, struct error *error);

/* Puts the entries in the order that is quickest to read them all in. bundle_find() may
 * not follow. */
void bundle_order_by_place(struct bundle *bundle);
/* Gives an opened encoded entry, or nothing to free. */
bool bundle_read(struct bundle *bundle, size_t number, struct encoded_entry *encoded,
                 struct error *error);

#endif
