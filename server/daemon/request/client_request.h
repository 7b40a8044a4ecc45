/* A client's "compile" or "link" frame, from its arrival to its reply. This is the top of its
 * folder:
 *
 *     pending_request   one compile or plain link, which takes the `steps` and may wait for a job
 *     pending_link      a link with units, which is a pending request for each step
 *     reply             the "result" frame
 *     accounting        the counters */
#ifndef SERVER_DAEMON_REQUEST_CLIENT_REQUEST_H
#define SERVER_DAEMON_REQUEST_CLIENT_REQUEST_H

#include "server/daemon/connection.h"

call_handler client_request_serve;

/* From now on, a new request that misses is held. Its client sends it again to the next daemon,
 * once this daemon has gone. */
void client_requests_drain(void);
/* From now on, a request that would have to be compiled is handed back. */
void client_requests_keep_to_bundles(void);
/* How many requests await a reply, not counting those that came after client_requests_drain(). */
size_t client_requests_active(void);

#endif
