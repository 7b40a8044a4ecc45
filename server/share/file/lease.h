/* Leases in a shared directory, with no locks and no agreement between clocks.
 *
 *     lease.N                      made exclusively; the highest N is the one that counts
 *     alive.N.DAEMON.LIFE.STAMP    its holder keeps renaming this, with its own clock as the stamp
 *
 * A waiter that has seen one stamp knows from its own clock how late the holder's must be at least.
 * Once that is LIFE past the stamp, the lease has lapsed, and whoever first makes lease.N+1 has it.
 * So all the leases of a dead node cost one wait between them. struct store_kind describes the
 * calls. */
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
void file_leases_close(struct file_store *files);

#endif
