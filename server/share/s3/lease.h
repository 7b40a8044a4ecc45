/* Leases in a bucket. A lease is the object KEY/lease, which holds three lines:
 *
 *     HOLDER
 *     LIFE      in milliseconds
 *     STAMP     differs at each renewal, and so gives the object a new ETag
 *
 * The object is created with If-None-Match, and is renewed or taken over with If-Match, so only one
 * node wins a race. A server that rejects or ignores those headers lets every racing node win,
 * which costs only a second compile. A lease's age is the difference between two times that the
 * server gives, so the nodes' clocks need not agree.
 *
 * struct store_kind, in shared_store.h, describes the first four calls. */
#ifndef SERVER_SHARE_S3_LEASE_H
#define SERVER_SHARE_S3_LEASE_H

#include "server/share/s3/bucket.h"

bool s3_lease_take(struct shared_store *store, const struct lease_terms *terms, bool *taken,
                   struct error *error);
bool s3_lease_is_held(struct shared_store *store, const struct digest *key, bool *leased,
                      struct error *error);
bool s3_lease_renew(struct shared_store *store, const struct lease_terms *terms,
                    struct error *error);
bool s3_lease_release(struct shared_store *store, const struct lease_terms *terms,
                      struct error *error);

/* Whether the lease object `text`, which was written `age` whole seconds ago, is still in force. A
 * malformed lease is not. */
bool s3_lease_is_live(struct span text, int64_t age);

#endif
