/* Decides how a request names a command's outputs.
 *
 * Most results are the same under any names, so a request leaves the caller's names out. The worker
 * then chooses the names, or the request has the stand-ins that start with OUTPUT_STAND_IN. If a
 * result may depend on the names, the request has the command's options as they are. Either way the
 * program writes nothing of the caller's, because the tracer redirects each of the request's
 * `output_paths`. */
#ifndef CLIENT_PROGRAM_OUTPUTS_H
#define CLIENT_PROGRAM_OUTPUTS_H

#include "client/program/command_line.h"
#include "protocol/request.h"

/* Whether the command's result is likely to depend on the names of its outputs. */
bool outputs_need_real_names(const struct program_command *command);
/* Sets the options and the output paths of `request`, with the new text in `arena`. Fails if memory
 * runs out. */
bool outputs_describe(struct request *request, msgpack_zone *arena,
                      const struct program_command *command, bool with_real_names);

#endif
