/* The frames "clear_remote" and "gc_remote", which empty or shrink a remote cache that is a server.
 * The client cannot do that itself, since only the daemon has a client for such servers. */
#ifndef SERVER_DAEMON_CLEAR_REMOTE_H
#define SERVER_DAEMON_CLEAR_REMOTE_H

#include "server/daemon/connection.h"

call_handler clear_remote;
call_handler shrink_remote;

#endif
