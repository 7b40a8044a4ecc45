/* The step of prepare_request() that turns a request's target, outputs and LTO setting into
 * compiler options. */
#ifndef PREPARE_OPTIONS_H
#define PREPARE_OPTIONS_H

#include "client/lib/builder.h"
#include "client/lib/preparation.h"

/* Sets `out->options` to the option for the target `arch` (if present), then the options that
 * `request` implies, then the caller's own options. `link` is the link that `request` is a unit of,
 * or NULL. The compiler in `out` must be set. */
bool prepare_options(struct preparation *preparation, const wj_request *request,
                     const wj_request *link, struct span arch, struct request *out);

#endif
