/* Removes a result that has just been condemned (condemned.h) from the index and the store. */
#ifndef SERVER_CACHE_CONDEMNED_REMOVAL_H
#define SERVER_CACHE_CONDEMNED_REMOVAL_H

#include "server/cache/entry.h"

/* Drops the entry `id` and the other entries of its key from memory. Each of them is also removed
 * from the store, if the result that is stored there is condemned. For the loop's thread. */
void cache_remove_condemned(const struct entry_id *id);

#endif
