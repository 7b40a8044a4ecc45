/* Warns the user that results are not reaching the disk: once, and not once for each rank of a job.
 */
#ifndef SERVER_CACHE_UNSAVED_H
#define SERVER_CACHE_UNSAVED_H

#include "server/cache/cached_result.h"

/* Returns the warning for a request that is answered with `cached`, for the caller to free. Returns
 * NULL if that result is being saved, or if another request has lately been told the same cause. */
char *unsaved_take_warning(const struct cached_result *cached);

#endif
