/* The "verify" frame, which checks and repairs the database a few entries at a time, so that other
 * requests are served meanwhile. Also repairs a database that turns out to be damaged in use. */
#ifndef SERVER_DAEMON_VERIFY_H
#define SERVER_DAEMON_VERIFY_H

#include "server/daemon/connection.h"

call_handler verify_cache;

/* Starts a repair if the database is damaged and no repair is under way. */
void verify_repair_if_damaged(void);

#endif
