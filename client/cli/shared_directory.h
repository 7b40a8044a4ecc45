/* `warmjit gc --remote` and `clear --remote` in a shared directory. They need no daemon, and remove
 * only names that warmjit makes. */
#ifndef CLIENT_CLI_SHARED_DIRECTORY_H
#define CLIENT_CLI_SHARED_DIRECTORY_H

#include "protocol/wire.h"

/* Fails if WARMJIT_REMOTE, of whichever kind, is malformed or read-only. */
bool remote_is_writable(struct error *error);

/* Both write a map like the daemon's reply to "gc". A limit that is negative is not given. */
bool shared_directory_shrink(int64_t max_size, int64_t older_than, struct writer *totals,
                             struct error *error);
bool shared_directory_clear(struct writer *totals, struct error *error);

#endif
