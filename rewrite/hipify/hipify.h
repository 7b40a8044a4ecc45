/* CUDA to HIP, token by token. docs/reference/hipify.md lists what changes and what draws a
 * diagnostic.
 *
 * Every conditional branch and every macro body is translated where it stands. No macro is
 * expanded, no comment or string changes, no line moves, and the output is its own translation. */
#ifndef REWRITE_HIPIFY_HIPIFY_H
#define REWRITE_HIPIFY_HIPIFY_H

#include "rewrite/diagnostic.h"
#include "rewrite/hipify/options.h"

/* Appends the translation to `out`. What cannot be translated stays, with a warning. Fails, with a
 * diagnostic, if the source is ill-formed or memory runs out. */
bool hipify(struct span source, struct hipify_options options, struct buffer *out,
            struct diagnostics *diagnostics);

/* For a target such as "gfx1100" or "gfx90a:xnack-". */
bool hipify_target_has_32_lanes(struct span target);

#endif
