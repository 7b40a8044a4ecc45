/* `warmjit gc --remote`. It needs no daemon, and removes only names that warmjit makes. */
#ifndef CLIENT_CLI_SHARED_DIRECTORY_H
#define CLIENT_CLI_SHARED_DIRECTORY_H

#include "protocol/wire.h"

/* A limit that is negative is not given. Writes a map like the daemon's reply to "gc". */
bool shared_directory_shrink(int64_t max_size, int64_t older_than, struct writer *totals,
                             struct error *error);

#endif
