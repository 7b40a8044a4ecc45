/* Leases among the daemons of one node that share a cache directory. It answers as a remote cache
 * does, but the entries are in the database that they all have.
 *
 * A lease is an empty file there, lease-KEY, which its holder has locked and whose mtime is when it
 * lapses. So one whose holder is killed is free at once, and all those of a holder that is
 * suspended lapse together. Where no such file can be made, everyone has the lease. */
#ifndef SERVER_SHARE_NODE_LEASE_H
#define SERVER_SHARE_NODE_LEASE_H

#include "server/share/remote.h"

/* Also removes the leases of dead daemons. `directory` must last. */
void node_leases_open(const char *directory);

/* As remote_ask(), for the steps that store nothing. They are taken on the database's thread, so a
 * lease is released only after what its holder has made is there. */
void node_lease_ask(unsigned steps, const struct digest *key, uint64_t lease_id,
                    remote_callback *done, void *owner);

#endif
