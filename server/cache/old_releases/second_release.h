/* The known faults of release 0.2, most of which 0.1 had too. The request alone shows whether an
 * entry meets their conditions. */
#ifndef SERVER_CACHE_OLD_RELEASES_SECOND_RELEASE_H
#define SERVER_CACHE_OLD_RELEASES_SECOND_RELEASE_H

#include "protocol/request.h"

/* Returns what release 0.1 or 0.2 may have done to its entry for `request`, in words that follow
 * "which"; or NULL if the entry is sound. `had_snapshots` is true for an entry of 0.2. */
const char *second_release_fault(const struct request *request, bool had_snapshots);

#endif
