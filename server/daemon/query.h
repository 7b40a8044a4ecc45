/* The life of one compile request, from its frame to its reply:
 *
 *     identify the toolchain -> key -> cache -> warm parent -> flight
 *
 * Any step may park the request, which then starts over from the top. */
#ifndef SERVER_DAEMON_QUERY_H
#define SERVER_DAEMON_QUERY_H

#include "server/daemon/connection.h"

call_handler query_begin;

/* From now on, new requests are held, to be sent again to the next daemon when this one has gone.
 */
void queries_drain(void);
/* Not counting those that are held. */
size_t queries_active(void);
/* Hands back to their callers those that have been held, or stuck behind a disk, for too long. */
void queries_expire(void);

#endif
