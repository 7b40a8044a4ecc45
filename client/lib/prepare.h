/* From a request to the frame that asks for it. This adds all that the process has to say: its
 * settings, working directory and variables, the compiler's place, the options that the request
 * implies, and the contents of input files as they are now. */
#ifndef CLIENT_LIB_PREPARE_H
#define CLIENT_LIB_PREPARE_H

#include <warmjit/warmjit.h>

#include "client/lib/find_library.h"
#include "client/lib/request_log.h"

/* What to prepare: the caller's request, or else one from a recording. */
struct request_origin {
    const wj_request *own;
    const struct request *recorded;
};

/* A frame, and what the settings say to do with it. */
struct prepared_request {
    struct buffer frame;   /* the caller's to free, even after a failure */
    bool scratch;          /* its name is a scratch name */
    bool verify;           /* a hit is to be compiled again */
    bool strict;           /* it fails if the daemon does */
    bool no_fallback;      /* no worker of the caller's own may compile it */
    bool skips_daemon;     /* and if so, */
    const char *why_skips; /* a warning, or NULL */
    bool has_bundles;
    int64_t patience;
    struct identity recorded; /* its name in the recording, or empty */
    struct logged_request logged;
};

/* `found` has one entry for each compiler. A `background` request is not recorded. */
wj_status prepare_request(struct request_origin origin, uint64_t id, bool background,
                          struct found_library *found, struct prepared_request *prepared,
                          struct error *error);

#endif
