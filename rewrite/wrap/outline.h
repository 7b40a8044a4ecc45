/* Builds the outline of a source: the parts that the kernels need when compiled as a separate unit.
 * The outline has the source's #include and #define lines, its namespaces, types and constants, and
 * a prototype of each marked function. Nothing is copied from headers, since the #include lines
 * remain. */
#ifndef REWRITE_WRAP_OUTLINE_H
#define REWRITE_WRAP_OUTLINE_H

#include "rewrite/wrap/declarations.h"

/* Appends `declaration` to `out`, if the declaration belongs in the outline. */
void outline_declaration(struct buffer *out, const struct declaration *declaration);
/* Appends the function's `declaration`, up to the token `last`, as a prototype. Appends nothing for
 * a function in a header. Fails if the function is static or inline, so that no other unit could
 * call the function. */
bool outline_prototype(struct buffer *out, const struct declaration *declaration,
                       const struct token *last);

#endif
