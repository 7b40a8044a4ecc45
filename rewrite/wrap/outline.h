/* The outline of a source: what a separate unit of kernels needs of it. That is its #include and
 * #define lines, its namespaces, types and constants, and a prototype of each marked function.
 * Headers are left to their #include. */
#ifndef REWRITE_WRAP_OUTLINE_H
#define REWRITE_WRAP_OUTLINE_H

#include "rewrite/wrap/declarations.h"

/* Appends the declaration, if it is of those kinds. */
void outline_declaration(struct buffer *out, const struct declaration *declaration);
/* Appends a function's declaration as far as `last`. Fails if no other unit could call it. */
bool outline_prototype(struct buffer *out, const struct declaration *declaration,
                       const struct token *last);

#endif
