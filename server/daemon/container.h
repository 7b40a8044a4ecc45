/* Notices that the daemon's container has ended. Otherwise the daemon would keep that container's
 * mounts, and a warm compiler that no client can reach, until its idle timeout. */
#ifndef SERVER_DAEMON_CONTAINER_H
#define SERVER_DAEMON_CONTAINER_H

#include "common/base.h"

/* Returns whether the last scan of /proc found only warmjit's own processes in this mount
 * namespace, and starts another scan on the pool. */
bool container_seems_empty(void);

#endif
