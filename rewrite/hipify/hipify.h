/* Translates CUDA to HIP, token by token. docs/reference/hipify.md lists what changes and what
 * draws a diagnostic.
 *
 * Every conditional branch and every macro body is translated in place. No macro is expanded, no
 * comment or string changes, and no line moves. Translating the output again changes nothing. */
#ifndef REWRITE_HIPIFY_HIPIFY_H
#define REWRITE_HIPIFY_HIPIFY_H

#include "rewrite/diagnostic.h"
#include "rewrite/hipify/options.h"

/* Appends the translation of `source` to `out`. Code that cannot be translated stays unchanged,
 * with a warning. Fails with a diagnostic if the source is ill-formed or memory runs out. */
bool hipify(struct span source, struct hipify_options options, struct buffer *out,
            struct diagnostics *diagnostics);

/* Whether a wavefront has 32 lanes on `target`, which is a name such as "gfx1100" or
 * "gfx90a:xnack-". */
bool hipify_target_has_32_lanes(struct span target);

#endif
