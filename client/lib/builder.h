/* The inside of wj_request: what the caller has said. prepare.c turns it into a frame. */
#ifndef CLIENT_LIB_BUILDER_H
#define CLIENT_LIB_BUILDER_H

#include <warmjit/warmjit.h>

#include "protocol/request.h"

/* One of a link's inputs: a unit; or else bytes; or else the file called `name`. */
struct input {
    struct span name;
    struct span data;
    wj_request *unit;
};

/* Each span in it ends with a NUL. */
struct wj_request {
    msgpack_zone *arena; /* holds all that `fields` points to, but for the shim's companions */
    /* Those that the caller has set. With no compiler, the target chooses one. */
    struct request fields;

    /* These become options and inputs when the request is prepared. */
    struct span arch;
    bool lto;
    struct buffer inputs; /* an array of struct input */

    /* For the shim. The request is as the program made it: every output is wanted, and the caller
     * has the compiler at hand, so there is no worker of its own to fall back on. */
    bool verbatim;
    struct logged_request *logged; /* with that: what it will finish and log by itself */

    wj_status status; /* of the first call that failed */
    struct error error;
};

static inline const struct input *inputs_of(const wj_request *request, size_t *count)
{
    *count = request->inputs.size / sizeof(struct input);
    return (const void *)request->inputs.data;
}

#endif
