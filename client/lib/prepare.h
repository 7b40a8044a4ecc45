/* From a wj_request to a frame: adds this process's working directory and variables, the compiler's
 * place, the options that the request implies, and the contents of input files as they are now. */
#ifndef CLIENT_LIB_PREPARE_H
#define CLIENT_LIB_PREPARE_H

#include <warmjit/warmjit.h>

#include "client/lib/find_library.h"

struct encoding {
    bool exact_names; /* in: no name is a scratch name */
    unsigned tools;   /* in: for every source, beside its own */
    bool background;  /* in: as in struct sharing; such a request is not recorded */
    bool scratch;     /* out: its name is a scratch name */
    bool homeless;    /* out: the working directory has no path, so only a child can share it */
};

/* What to encode: the caller's request, or else one from a recording. */
struct original {
    const wj_request *own;
    const struct request *recorded;
};

/* Writes and ends the frame. `found` has one entry for each compiler. */
wj_status encode_request(struct original original, uint64_t id, struct found_library *found,
                         struct writer *writer, struct encoding *encoding, struct error *error);

#endif
