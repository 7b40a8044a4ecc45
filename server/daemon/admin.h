/* Handlers for the frames that ask about the daemon and its cache, stop the daemon, or report a
 * compile that the shim has left to the real library ("bypass"). */
#ifndef SERVER_DAEMON_ADMIN_H
#define SERVER_DAEMON_ADMIN_H

#include "server/daemon/connection.h"

call_handler admin_status, admin_stats, admin_list, admin_explain, admin_stop, admin_bypass;

#endif
