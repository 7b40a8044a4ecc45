/* Serves a compile whose host compiler is one of MPI's or Cray's wrappers. No trace could follow
 * such a wrapper, which reads any variable and may ask about the network. All that the wrapper does
 * for a compile, though, is to start GCC or Clang with more options. So the client rehearses the
 * wrapper for every request, and the request says what the wrapper has added. The worker then
 * starts the driver in the wrapper's place. protocol/program_rehearsal.h has both formats. */
#ifndef CLIENT_PROGRAM_HOST_WRAPPER_H
#define CLIENT_PROGRAM_HOST_WRAPPER_H

#include "protocol/arena.h"

struct host_wrapper {
    struct span variable;    /* the "NAME=value" for the request; has no data without a wrapper */
    struct span driver_name; /* the first word of the driver's command */
};

/* Fills in `wrapper`, with its text in `arena`, if `host_compiler` names such a wrapper and the
 * rehearsals allow it. `options` are the caller's own options for the host compiler. */
void host_wrapper_read(struct host_wrapper *wrapper, const char *host_compiler,
                       struct spans options, msgpack_zone *arena);

#endif
