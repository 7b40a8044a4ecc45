/* Turns a request into the frame that is sent to the daemon. Preparing adds everything that depends
 * on the calling process at this moment: the settings, the working directory, environment
 * variables, the path of the compiler's library, the options that the request implies, and the
 * contents of input files. The frame is then complete, and no longer refers to the caller's
 * request. */
#ifndef PREPARE_H
#define PREPARE_H

#include <warmjit/warmjit.h>

#include "client/lib/find_library.h"
#include "client/lib/prepare_settings.h"
#include "client/lib/request_log.h"

/* The request to prepare. Exactly one member is set. */
struct request_origin {
    const wj_request *own;          /* built by the caller */
    const struct request *recorded; /* read from a recording, and so already complete */
};

/* A frame, and what to do with the frame. */
struct prepared_request {
    struct buffer frame; /* the caller frees this, even after a failure */
    struct client_settings settings;
    bool scratch;     /* the program has a scratch name; see scratch_name.h */
    bool no_fallback; /* the request must not be compiled by a local worker */
    bool has_bundles; /* a bundles-only daemon could serve the request */
    /* If set, why no path leads to the working directory. The daemon cannot enter such a directory;
     * only a local worker, which is a child of this process, can share the directory. */
    const char *why_no_cwd;
    struct identity recorded; /* the request's name in the recording, or empty */
    struct logged_request logged;
};

/* Prepares a request as the frame `id`, and adds the request to any recording, unless `background`
 * is set (see batch_new_background()). `found` has an element for each compiler, and caches the
 * searches for libraries between calls. Returns WJ_OK, or a failure that `error` describes. */
wj_status prepare_request(struct request_origin origin, uint64_t id, bool background,
                          struct found_library *found, struct prepared_request *prepared,
                          struct error *error);

#endif
