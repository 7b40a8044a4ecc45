/* Entries that release 0.1 may have got wrong. Their manifests have no revision. Each is passed
 * over, in the store, a bundle or a remote cache alike, if it meets the conditions of one of that
 * release's faults; all the others still hit. docs/reference/upgrading.md lists the conditions for
 * users. */
#ifndef SERVER_CACHE_SUSPECTS_H
#define SERVER_CACHE_SUSPECTS_H

#include "server/cache/checked_manifest.h"

enum suspicion { ENTRY_SOUND, ENTRY_SUSPECT, ENTRY_BEING_READ };

/* Judges the entry of a manifest that holds for `requester`. Some faults show only in the headers'
 * text, so the first call for an old manifest has them read: ENTRY_BEING_READ has parked `waiter`.
 * ENTRY_SUSPECT replaces `why` with the reason. */
enum suspicion suspects_judge(struct checked_manifest *checked, const struct requester *requester,
                              struct waiter *waiter, struct buffer *why);

#endif
