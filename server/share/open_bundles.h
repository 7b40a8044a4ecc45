/* Looking up keys in the bundles of WARMJIT_BUNDLES, where they lie. They have a work queue of
 * their own, since a parallel file system can stall; and the last few stay open there, for their
 * indexes. */
#ifndef SERVER_SHARE_OPEN_BUNDLES_H
#define SERVER_SHARE_OPEN_BUNDLES_H

#include "common/error.h"
#include "server/base/digest.h"

/* `trouble`, if given, is why a bundle was passed over. */
typedef void bundles_callback(void *owner, const struct error *trouble);

/* Takes what the bundles have under `key` into the cache, and then calls back; never before it
 * returns. */
void open_bundles_fetch(struct spans paths, const struct digest *key, bundles_callback *done,
                        void *owner);
/* Lets go of the files, so that their file system can be unmounted. */
void open_bundles_tidy(void);
/* After the loop has ended. */
void open_bundles_close(void);

#endif
