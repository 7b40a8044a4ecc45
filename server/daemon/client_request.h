/* "compile" and "link" frames. Each becomes a query; a link with units first becomes one
 * for each. */
#ifndef SERVER_DAEMON_CLIENT_REQUEST_H
#define SERVER_DAEMON_CLIENT_REQUEST_H

#include "server/daemon/connection.h"

call_handler serve_request;

/* From now on, new requests that miss are held, to be sent again to the next daemon when this one
 * has gone. */
void serve_drain(void);
/* Not counting those that came after serve_drain(). */
size_t serve_active(void);
/* Hands back to their callers those that have been held, or stuck, for too long. */
void serve_expire(void);

#endif
