/* Handles the "prepare" frame, with which a client names a compiler that the client has loaded but
 * not yet used (client/lib/early_start.h).
 *
 * The daemon identifies the toolchain, as any request would have to. That starts a worker only for
 * a toolchain that the cache does not know, or whose files have changed. So a run whose kernels are
 * all cached gets no worker. */
#ifndef SERVER_DAEMON_EARLY_TOOLCHAIN_H
#define SERVER_DAEMON_EARLY_TOOLCHAIN_H

#include "server/daemon/connection.h"

call_handler early_toolchain_serve;

#endif
