/* Rewrites the pragmas of `warmjit wrap`, in every conditional branch.
 *
 *     #pragma gpu stream(s)
 *     f(lo, hi);                becomes    DEVICE_LAUNCH(f, s)(lo, hi);
 */
#ifndef REWRITE_WRAP_LAUNCH_H
#define REWRITE_WRAP_LAUNCH_H

#include "rewrite/diagnostic.h"

/* Appends the source, with each line where it was. Fails, with a diagnostic, on unbalanced brackets
 * and on a `#pragma gpu` that is malformed or stands above no call. */
bool launches_rewrite(struct buffer *out, struct span source, struct diagnostics *diagnostics);
/* Appends the source without its `#pragma gpu_target`, of which a host's compiler would warn. */
void marks_erase(struct buffer *out, struct span source);

#endif
