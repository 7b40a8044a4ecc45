/* "verify", a few entries at a time so that other requests are served meanwhile; and the repair of
 * a database that turns out to be damaged while it is in use. */
#ifndef SERVER_DAEMON_VERIFY_H
#define SERVER_DAEMON_VERIFY_H

#include "server/daemon/connection.h"

call_handler verify_cache;

/* Starts a repair if one is needed. */
void verify_repair_if_damaged(void);

#endif
