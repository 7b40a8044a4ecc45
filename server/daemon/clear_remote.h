/* "clear_remote": empties a remote cache that is a server, which the client cannot talk to. */
#ifndef SERVER_DAEMON_CLEAR_REMOTE_H
#define SERVER_DAEMON_CLEAR_REMOTE_H

#include "server/daemon/connection.h"

call_handler clear_remote;

#endif
