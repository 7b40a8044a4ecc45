/* Looks up keys in the bundles of WARMJIT_BUNDLES, without importing the bundles. The reads have a
 * work queue of their own, since a parallel file system can stall. The most recently opened bundles
 * stay open, so that their indexes need not be read again. */
#ifndef SERVER_SHARE_OPEN_BUNDLES_H
#define SERVER_SHARE_OPEN_BUNDLES_H

#include "common/error.h"
#include "protocol/request.h"
#include "server/base/digest.h"

/* `trouble`, unless NULL, is why a bundle was passed over. */
typedef void bundles_callback(void *owner, const struct error *trouble);

/* Admits into the cache the entries that the bundles of `sharing` have under `key`. Then calls
 * `done`, never before returning. */
void open_bundles_fetch(const struct sharing *sharing, const struct digest *key,
                        bundles_callback *done, void *owner);
/* Closes the open bundles, so that their file system can be unmounted. */
void open_bundles_tidy(void);
/* Call after the loop has ended. */
void open_bundles_close(void);

#endif
