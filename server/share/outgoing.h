/* Decides which entries may leave this node, and strips the values of environment variables from
 * the entries that do. Every upload and every export passes through here, wherever the entry was
 * compiled and whichever release compiled it. docs/reference/sharing.md tells users what a shared
 * entry still reveals. Safe on any thread. */
#ifndef SERVER_SHARE_OUTGOING_H
#define SERVER_SHARE_OUTGOING_H

#include "common/error.h"
#include "server/cache/entry.h"

/* Rewrites `encoded` without the values of environment variables, and opens the result. An old
 * release's entry gets a new id if its manifest held such values.
 *
 * Fails, with the reason in `why`, for an entry that must stay on this node: a source view, an
 * entry whose log shows a variable's value, or a result that has failed verification. The caller
 * frees `encoded` either way. */
bool outgoing_prepare(struct encoded_entry *encoded, struct error *why);
/* Signs the prepared entry `encoded` with `signing_key`, if that is not empty and this cache's user
 * has compiled the entry. Any other entry keeps the signature that it came with, or has none. */
bool outgoing_sign(struct encoded_entry *encoded, struct span signing_key, struct error *error);

#endif
