/* Entries that an earlier release may have got wrong. A manifest's revision tells which release
 * stored the entry. The entry is passed over, in the store, a bundle or a remote cache alike, if it
 * meets the conditions of one of that release's faults; all the others still hit. CHANGELOG.md
 * lists the conditions for users. */
#ifndef SERVER_CACHE_SUSPECTS_H
#define SERVER_CACHE_SUSPECTS_H

#include "server/cache/checked_manifest.h"

enum suspicion { ENTRY_SOUND, ENTRY_SUSPECT, ENTRY_BEING_READ };

/* Judges the entry of a manifest that holds for `requester`. Some faults of 0.1 show only in the
 * headers' text, so the first call for a manifest from 0.1 has them read: ENTRY_BEING_READ has
 * parked `waiter`. ENTRY_SUSPECT replaces `why` with the reason. */
enum suspicion suspects_judge(struct checked_manifest *checked, const struct requester *requester,
                              struct waiter *waiter, struct buffer *why);

#endif
