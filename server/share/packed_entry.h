/* The bytes under which every kind of shared store keeps an entry:
 *
 *     zstd of [manifest, contents, seal of the contents]
 *
 * server/cache/entry.h describes the three items. Safe on any thread. */
#ifndef SERVER_SHARE_PACKED_ENTRY_H
#define SERVER_SHARE_PACKED_ENTRY_H

#include "server/cache/entry.h"

/* Appends the stored form of `encoded` to `packed`, and returns all of `packed`. */
struct span entry_pack(const struct encoded_entry *encoded, struct buffer *packed);
/* Fills in the manifest and contents of `encoded`, whose id must be set. Returns false if `packed`
 * is not what was stored under that id. The caller frees `encoded` either way. */
bool entry_unpack(struct span packed, struct encoded_entry *encoded);

#endif
