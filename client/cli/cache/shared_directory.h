/* `warmjit gc --remote` and `warmjit clear --remote` for a file:// store or the home store. Both
 * commands list the shared directory's entries (see common/shared_survey.h), and then remove the
 * least recently used first. No daemon is involved, and files that warmjit did not create are left
 * alone. */
#ifndef CLIENT_CLI_CACHE_SHARED_DIRECTORY_H
#define CLIENT_CLI_CACHE_SHARED_DIRECTORY_H

#include "client/cli/cache/shared_state.h"
#include "protocol/wire.h"

/* Fails if WARMJIT_REMOTE is malformed or WARMJIT_REMOTE_READ_ONLY is on, for any kind of store. */
bool remote_is_writable(struct error *error);

/* The calls below act on the home store, unless `home` is HOME_NOT_USED. */

/* Removes the entries that were last used more than `older_than` nanoseconds ago, and then others
 * until `max_size` bytes are left. A negative limit does not apply, but the home store's own limits
 * do. Writes a map to `totals`, with the fields of the daemon's reply to "gc". */
bool shared_directory_shrink(const struct home_report *home, int64_t max_size, int64_t older_than,
                             struct writer *totals, struct error *error);
/* Removes every entry, and writes the same `totals`. */
bool shared_directory_clear(const struct home_report *home, struct writer *totals,
                            struct error *error);

/* Removes the histories from the directory that WARMJIT_REMOTE names and from the home store,
 * whichever exist and may be written. */
bool shared_histories_remove(struct error *error);

#endif
