/* The faults of release 0.2, most of which 0.1 had too. They are judged from the request alone. */
#ifndef SERVER_CACHE_SECOND_RELEASE_H
#define SERVER_CACHE_SECOND_RELEASE_H

#include "protocol/request.h"

/* Returns what those releases may have done to their entry for `request`, in words that follow
 * "which"; or NULL if the entry is sound. */
const char *second_release_fault(const struct request *request, bool had_snapshots);

#endif
