/* The contents of the public wj_request, which builder.c fills in through the wj_request_ calls. A
 * wj_request holds only what the caller has said. prepare.c adds the rest and writes the frame. */
#ifndef CLIENT_LIB_BUILDER_H
#define CLIENT_LIB_BUILDER_H

#include <warmjit/warmjit.h>

#include "common/array.h"
#include "protocol/request.h"

/* An input of a link: `unit` if set; otherwise `data` if present; otherwise the file called
 * `name`. */
struct input {
    struct span name;
    struct span data;
    wj_request *unit;
};

/* Every span in a wj_request is followed by a NUL. */
struct wj_request {
    msgpack_zone *arena; /* owns all that `fields` points to, except the shim's toolchain */
    /* The fields that the caller has set. If no compiler is set, the target chooses the
     * compiler. */
    struct request fields;

    /* Preparing the request turns the next three members into options and inputs. */
    struct span arch;
    bool lto;
    ARRAY(struct input) inputs; /* the request owns the units */

    /* Set by the shim, for a request that mirrors a program's own call to a compiler. Such a
     * request gets every output. There is no fallback to a local worker, since the shim can call
     * the real compiler. */
    bool verbatim;
    struct logged_request *logged; /* with `verbatim`: the log record, which the shim finishes */

    wj_status status; /* of the first call that failed */
    struct error error;
};

#endif
