/* Finds and stops the daemons of a cache directory. A cache may have several daemons on one node,
 * because each batch job and each container has its own. */
#ifndef CLIENT_CLI_DAEMONS_H
#define CLIENT_CLI_DAEMONS_H

#include <glob.h>

#include "common/places.h"

/* Returns the sockets of the cache's daemons, as far as this /tmp shows. A socket may be left over
 * from a daemon that has died. Free the result with globfree(). */
glob_t daemons_find_sockets(const struct places *places);
/* Stops the daemon at `socket`, and waits for the daemon to exit. A NULL `socket` means the daemon
 * that serves this process. Prints any error, and returns an exit status. If no daemon is running,
 * that is a success. */
int daemons_stop(const char *socket);

#endif
