/* Why recent requests missed. These calls block, and belong in database tasks. */
#ifndef SERVER_CACHE_EXPLAIN_H
#define SERVER_CACHE_EXPLAIN_H

#include "server/cache/store.h"

/* Records a miss, before its entry is stored. With no `reason`, it looks for the nearest entry and
 * says how this one differs. `unstored`, if given, is why the next request will miss too. Returns
 * what it has recorded, for the caller to free. */
char *explain_record(const struct entry *entry, struct span reason, struct span unstored);
/* Writes an array of maps, for the last `limit` misses, the newest first. */
void explain_list(struct writer *writer, uint64_t limit);
void explain_clear(void);

#endif
