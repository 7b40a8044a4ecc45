/* JITs write each source into a fresh, randomly named directory: a scratch directory. The random
 * name would make every request unlike every other, so the compiler is shown SCRATCH_ROOT instead.
 * The worker withholds a result if the compiled code could see that stand-in at run time.
 *
 * This applies only to a program whose descriptor has `hides_scratch_directories`.
 * docs/reference/nvcc.md gives the rule for users. */
#ifndef CLIENT_PROGRAM_SCRATCH_H
#define CLIENT_PROGRAM_SCRATCH_H

#include <limits.h>

#include "client/program/command_line.h"
#include "protocol/request.h"

/* If the source is in a scratch directory, rewrites the paths in `request` to use the stand-in,
 * with the new text in `arena`, and sets `callers_name` to the caller's name for the directory,
 * with a final slash. Otherwise changes nothing. */
void scratch_hide_directory(struct request *request, msgpack_zone *arena,
                            const struct program_command *command, char callers_name[PATH_MAX]);

#endif
