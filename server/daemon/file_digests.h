/* The "digests" frame, which asks for the SHA-256 of some files as they are now.
 *
 * A compiler that runs in its caller puts the digests of its tools in its key. The daemon's path
 * table has those digests already, so no client has to read a tool again. */
#ifndef SERVER_DAEMON_FILE_DIGESTS_H
#define SERVER_DAEMON_FILE_DIGESTS_H

#include "server/daemon/connection.h"

call_handler file_digests_serve;

#endif
