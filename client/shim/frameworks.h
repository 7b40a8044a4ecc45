/* Decides whether warmjit takes the place of a framework's own cache in this process.
 *
 * The decision is never put in the environment. A child process may lack the shim or the daemon,
 * and would then be left with no cache at all. Instead the plug-ins in client/startup/ ask when a
 * framework is about to compile. */
#ifndef CLIENT_SHIM_FRAMEWORKS_H
#define CLIENT_SHIM_FRAMEWORKS_H

#include "client/shim/call.h"
#include "common/settings.h"

/* Returns whether this process's compiles with the compiler called `name` go to a daemon. The first
 * call that gets as far as the daemon starts the daemon if necessary. */
EXPORT bool warmjitServes(const char *name);

/* Reads a flag. A malformed setting counts as off here, and is reported by the request. */
bool frameworks_flag_is_on(enum setting setting);

#endif
