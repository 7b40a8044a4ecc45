/* Gets the rehearsal (protocol/program_rehearsal.h) of a wrapper's command, from the cache
 * directory or from a private worker. A rehearsal holds only on the node that made it, so it is no
 * entry of the cache, and only the release that made a rehearsal uses it.
 *
 *     file = a "rehearsal" frame with a further field, `key`; and the frame's hash_bytes()
 *
 * A file's name is a number below a fixed limit. A new rehearsal replaces whatever had its number.
 */
#ifndef CLIENT_PROGRAM_REHEARSALS_H
#define CLIENT_PROGRAM_REHEARSALS_H

#include "protocol/program_rehearsal.h"

struct held_rehearsal {
    struct rehearsal rehearsal;
    struct buffer bytes; /* into which `rehearsal` points */
    struct frame frame;
};

/* Finds what `command` does in this process's directory and environment if its driver exits with
 * `status`. Fails if only the wrapper itself can do that. Call rehearsals_release() in either case.
 */
bool rehearsals_get(struct held_rehearsal *held, struct spans command, int status);
/* Does the same for a driver that succeeds, but always runs the wrapper and keeps no file. The
 * wrapper may therefore depend on anything. */
bool rehearsals_get_once(struct held_rehearsal *held, struct spans command);
void rehearsals_release(struct held_rehearsal *held);

#endif
