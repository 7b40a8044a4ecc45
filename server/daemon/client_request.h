/* A client's "compile" or "link" frame, from its arrival to its reply. It becomes one pending
 * request; a link with units first becomes one for each unit. */
#ifndef SERVER_DAEMON_CLIENT_REQUEST_H
#define SERVER_DAEMON_CLIENT_REQUEST_H

#include "server/daemon/connection.h"

call_handler client_request_serve;

/* From now on, new requests that miss are held, to be sent again to the next daemon when this one
 * has gone. */
void client_requests_drain(void);
/* From now on, what would have to be compiled is handed back. */
void client_requests_keep_to_bundles(void);
/* Not counting those that came after client_requests_drain(). */
size_t client_requests_active(void);
/* Hands back to their callers those that have been held, or stuck, for too long. */
void client_requests_expire(void);

#endif
