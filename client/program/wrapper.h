/* Lets the process of a wrapper, such as hipcc, serve the command that the wrapper would give to
 * its driver. A rehearsal (protocol/program_rehearsal.h) shows that command. Whenever that does not
 * work, the wrapper runs, and the driver's own process is served instead. */
#ifndef CLIENT_PROGRAM_WRAPPER_H
#define CLIENT_PROGRAM_WRAPPER_H

#include "client/program/rehearsals.h"
#include "protocol/arena.h"
#include "protocol/program.h"

struct wrapper {
    struct spans command; /* the wrapper's path and arguments */
    struct held_rehearsal held;
    char **driver;          /* the driver's path and arguments, and then NULL */
    char **own_environment; /* what `environ` was before it became the driver's; or NULL */
};

/* Whether the file at `path` is a release of hipcc, and not a link or a script in front of hipcc.
 */
bool wrapper_is_hipcc(const char *path);

/* Finds the driver's command for the wrapper's `command`, and gives this process the driver's
 * environment. `program` is the wrapper's descriptor. Fails unless the driver's command is for
 * `program->driver`. `wrapper` must be zeroed, and its text goes in `arena`. */
bool wrapper_enter(struct wrapper *wrapper, const struct program *program, struct spans command,
                   msgpack_zone *arena);
/* Replaces `log`, the driver's messages, with all that the wrapper writes to standard error if the
 * driver has this `result`. Fails if the wrapper would do anything else. */
bool wrapper_complete_log(const struct wrapper *wrapper, const struct result *result,
                          struct buffer *log);
/* Undoes wrapper_enter(), even after a failure. */
void wrapper_leave(struct wrapper *wrapper);

#endif
