/* Gets rid of results that have proved wrong. A client sends a "condemn" frame when WARMJIT_VERIFY
 * has found a hit to be wrong. The daemon then posts a notice (server/cache/notices.h), and every
 * daemon of the cache acts on that notice. */
#ifndef SERVER_DAEMON_CONDEMN_H
#define SERVER_DAEMON_CONDEMN_H

#include "server/cache/notices.h"
#include "server/daemon/connection.h"

call_handler condemn_results;
notice_handler act_on_notice;

#endif
