/* Adapts a recorded request to the node that replays the request, and to another target. Both
 * functions also adapt the compiles inside a link, and allocate any new text in `arena`. */
#ifndef CLIENT_CLI_WARM_REPLAY_H
#define CLIENT_CLI_WARM_REPLAY_H

#include "protocol/request.h"

/* Replaces the request's working directory and compiler library if the recorded paths do not exist
 * on this node. Neither path is part of the cache key, so the recorded job still hits. */
void replay_relocate(struct request *request, msgpack_zone *arena);

/* Changes the request's target to `arch`. Keeps the spelling of the option and the kind of target
 * (sm_ or compute_), because the program will use the same on the other GPU. Returns NULL, or the
 * reason why the request cannot be retargeted. */
const char *replay_retarget(struct request *request, const char *arch, msgpack_zone *arena);

#endif
