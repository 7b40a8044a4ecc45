/* The step of prepare_request() that reads the WARMJIT_ settings. The settings are read again for
 * every request, since a program may change the environment at any time. */
#ifndef PREPARE_SETTINGS_H
#define PREPARE_SETTINGS_H

#include "client/lib/preparation.h"
#include "protocol/request.h"

/* The settings that the client acts on. Each is named after the variable. */
struct client_settings {
    bool std_headers; /* every source gets the standard headers tool */
    bool disabled;    /* the daemon is not used */
    bool verify;      /* a hit is compiled again, and the results are compared */
    bool exact_names; /* no name is replaced by a scratch name */
    bool strict;      /* if the daemon fails, the request fails instead of compiling locally */
    int64_t patience;
};

/* Reads the client's own `settings`, and the settings that go to the daemon: `sharing`, in which
 * `background` must be set already, and `base_dirs`. Fails on a malformed setting. */
bool prepare_settings(struct preparation *preparation, struct client_settings *settings,
                      struct sharing *sharing, struct spans *base_dirs);

#endif
