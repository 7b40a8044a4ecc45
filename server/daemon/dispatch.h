/* Which handler gets each type of frame that a client sends after its greeting. */
#ifndef SERVER_DAEMON_DISPATCH_H
#define SERVER_DAEMON_DISPATCH_H

#include "server/daemon/connection.h"

call_handler dispatch_frame;

#endif
