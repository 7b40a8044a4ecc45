/* Leases in a shared directory. They need no locks, and the nodes' clocks need not agree. A lease
 * is two empty files in the key's directory:
 *
 *     lease.N                      created exclusively; only the highest generation N counts
 *     alive.N.DAEMON.LIFE.STAMP    the heartbeat, which the holder renames at each renewal
 *
 * STAMP is the holder's own clock. A waiter that has seen any stamp of a holder can work out, from
 * the waiter's clock, the earliest that the holder's clock can now be. Once that time is LIFE past
 * a lease's stamp, the lease has expired, and the first node to create lease.N+1 takes over. So all
 * the leases of a dead node together cost a single wait.
 *
 * struct store_kind, in shared_store.h, describes the first four calls. */
#ifndef SERVER_SHARE_FILE_LEASE_H
#define SERVER_SHARE_FILE_LEASE_H

#include "server/share/file/directory.h"

bool file_lease_take(struct shared_store *store, const struct lease_terms *terms, bool *taken,
                     struct error *error);
bool file_lease_is_held(struct shared_store *store, const struct digest *key, bool *leased,
                        struct error *error);
bool file_lease_renew(struct shared_store *store, const struct lease_terms *terms,
                      struct error *error);
bool file_lease_release(struct shared_store *store, const struct lease_terms *terms,
                        struct error *error);
/* Frees what `files` remembers about leases. Leases that are still held are left to expire. */
void file_leases_close(struct file_store *files);

#endif
