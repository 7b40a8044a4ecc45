/* A daemon that was started in a container would keep that container's mounts, and a warm compiler
 * that no one can reach, until it had been idle for long. */
#ifndef SERVER_DAEMON_CONTAINER_H
#define SERVER_DAEMON_CONTAINER_H

#include "common/base.h"

/* Whether only warmjit's own processes were in this mount namespace, at the last look. It starts
 * another look, off the loop. */
bool container_seems_empty(void);

#endif
