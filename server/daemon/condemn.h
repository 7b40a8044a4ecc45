/* Getting rid of what has proved wrong: the "condemn" frame, by which a client reports a hit that
 * WARMJIT_VERIFY has found wrong, and what this daemon does about each notice. */
#ifndef SERVER_DAEMON_CONDEMN_H
#define SERVER_DAEMON_CONDEMN_H

#include "server/cache/notices.h"
#include "server/daemon/connection.h"

call_handler condemn_results;
notice_handler act_on_notice;

#endif
