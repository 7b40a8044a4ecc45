/* Rewrites the pragmas of `warmjit wrap`, in every conditional branch.
 *
 *     #pragma gpu stream(s)
 *     f(lo, hi);                becomes    DEVICE_LAUNCH(f, s)(lo, hi);
 */
#ifndef REWRITE_WRAP_LAUNCH_H
#define REWRITE_WRAP_LAUNCH_H

#include "rewrite/diagnostic.h"

/* Appends `source` with each `#pragma gpu` rewritten, and every line keeping its number. Fails with
 * a diagnostic on unbalanced brackets, and on a `#pragma gpu` that is malformed or is not above a
 * call. */
bool launches_rewrite(struct buffer *out, struct span source, struct diagnostics *diagnostics);
/* Appends `source` without its `#pragma gpu_target` lines, about which a host compiler would
 * warn. */
void marks_erase(struct buffer *out, struct span source);

#endif
