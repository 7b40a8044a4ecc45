/* What of an entry may leave this node. Every upload and every export passes through here, whether
 * the entry was compiled here or came from elsewhere, and whichever release made it.
 * docs/reference/sharing.md tells users what remains. Safe on any thread. */
#ifndef SERVER_SHARE_OUTGOING_H
#define SERVER_SHARE_OUTGOING_H

#include "common/error.h"
#include "server/cache/entry.h"

/* Rewrites `encoded` without the values of variables, and opens it. That gives an old release's
 * entry another id if its manifest had such values. Fails, with the reason, for an entry that must
 * stay here: a view of a source, a log that lists variables, or a condemned result. The caller
 * still frees `encoded`. */
bool outgoing_prepare(struct encoded_entry *encoded, struct error *why);

#endif
