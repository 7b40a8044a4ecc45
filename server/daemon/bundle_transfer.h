/* The handlers of the "export" and "import" calls, which are in bundle_export.c and
 * bundle_import.c.
 *
 * Each goes back and forth between the database's work queue and the pool, a batch of entries at a
 * time, so that memory stays flat and other requests are served meanwhile. */
#ifndef SERVER_DAEMON_BUNDLE_TRANSFER_H
#define SERVER_DAEMON_BUNDLE_TRANSFER_H

#include "server/daemon/connection.h"

call_handler transfer_export, transfer_import;

#endif
