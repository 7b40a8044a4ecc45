/* A source that is alone in a fresh, randomly named directory, as JITs write theirs. That name
 * would make every request unlike every other, so nvcc is shown SCRATCH_ROOT in its place.
 * docs/reference/nvcc.md has the rule. */
#ifndef CLIENT_NVCC_SCRATCH_H
#define CLIENT_NVCC_SCRATCH_H

#include "client/nvcc/command_line.h"

/* Returns the real path of that directory, which is the start of `real_name`; or no span. */
struct span nvcc_scratch_directory(const struct nvcc_command *command, const char *real_name);

#endif
