/* A source that is alone in a fresh, randomly named directory, as JITs write theirs. That name
 * would make every request unlike every other, so nvcc is shown SCRATCH_ROOT in its place. The
 * worker withholds a result in which the running program could see the stand-in.
 * docs/reference/nvcc.md has the rule. */
#ifndef CLIENT_PROGRAM_SCRATCH_H
#define CLIENT_PROGRAM_SCRATCH_H

#include <limits.h>

#include "client/program/command_line.h"
#include "protocol/request.h"

/* If the source is in such a directory, puts the stand-in into `request`, with new text in `arena`,
 * and sets `restored` to what the caller calls the directory, with a final slash. Otherwise it
 * changes nothing. */
void nvcc_scratch_apply(struct request *request, msgpack_zone *arena,
                        const struct nvcc_command *command, char restored[PATH_MAX]);

#endif
