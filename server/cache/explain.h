/* The list behind `warmjit explain`: why recent requests missed. Except for the last two
 * functions, these calls block and belong in database tasks. */
#ifndef SERVER_CACHE_EXPLAIN_H
#define SERVER_CACHE_EXPLAIN_H

#include "server/cache/store.h"

/* Records a miss. Call this before `entry` is stored. If `reason` is empty, finds the most similar
 * stored entry and says how `entry` differs. `unstored`, if not empty, is why the next request will
 * miss too. Returns the recorded text, for the caller to free. */
char *explain_record(const struct entry *entry, struct span reason, struct span unstored);
/* Returns the number of the row that explain_record() wrote last. */
int64_t explain_last_row(void);
/* Replaces `old_ending` with `new_ending` in the text of a recorded miss. */
void explain_amend(int64_t row, const char *old_ending, const char *new_ending);
/* Writes an array of maps, for the last `limit` misses, the newest first. */
void explain_list(struct writer *writer, uint64_t limit);
void explain_clear(void);

/* Records that the request for the program `name` got no result from the daemon, as "WHAT: REASON",
 * where `what` is a phrase such as "handed back". Copies the arguments. For the loop's thread. */
void explain_note_uncached(struct span name, const char *what, struct span reason);
/* Adds `hindrance`, which says why no snapshot could help, to the next miss that is recorded, if
 * that miss is of `key`. Copies the arguments. For the loop's thread. */
void explain_note_hindrance(const struct digest *key, const char *hindrance);

#endif
