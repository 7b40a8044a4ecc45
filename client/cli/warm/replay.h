/* Fitting a recorded request to the node and the target that it is to be compiled for. */
#ifndef CLIENT_CLI_WARM_REPLAY_H
#define CLIENT_CLI_WARM_REPLAY_H

#include "protocol/request.h"

/* Stands in for a working directory or a compiler that is not on this node. The key holds neither
 * path, so the job still hits. New text goes into `arena`. */
void replay_relocate(struct request *request, msgpack_zone *arena);

/* Changes the target, and keeps the option's spelling and its kind (sm_ or compute_), since the
 * program will. Returns why that cannot be done, or NULL. */
const char *replay_retarget(struct request *request, const char *arch, msgpack_zone *arena);

#endif
