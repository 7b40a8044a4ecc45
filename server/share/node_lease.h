/* Leases among the daemons of one node that share a cache directory. The calls mirror those of a
 * remote cache, but no entry is transferred, because the daemons all use the same database.
 *
 * A lease is an empty file, lease-KEY, in the cache directory. The holder keeps the file locked,
 * and sets its mtime to the time when the lease expires. So the lease of a killed holder is free at
 * once, and all the leases of a suspended holder expire together. If the file cannot be created, no
 * daemon waits. */
#ifndef SERVER_SHARE_NODE_LEASE_H
#define SERVER_SHARE_NODE_LEASE_H

#include "server/share/remote.h"

/* Keeps leases in `directory` from now on, and removes the lease files of dead daemons there. The
 * string must outlive all use of this module. */
void node_leases_open(const char *directory);

/* Like remote_ask(), for the steps that store nothing. The steps run on the database's thread, so a
 * lease is released only after the holder's entry has been written. */
void node_lease_ask(unsigned steps, const struct digest *key, uint64_t lease_id,
                    remote_callback *done, void *owner);

#endif
