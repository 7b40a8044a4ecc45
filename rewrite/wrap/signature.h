/* Derives, from the parameters of a marked function, the parameters of its kernel and the arguments
 * with which the kernel calls the function.
 *
 * A kernel runs over a box of cells, whose bounds are the corners `lo` and `hi`. A corner is three
 * ints. The function takes a corner by pointer, and the kernel takes the corner by value, as a
 * wj_corner. */
#ifndef REWRITE_WRAP_SIGNATURE_H
#define REWRITE_WRAP_SIGNATURE_H

#include "rewrite/lexer.h"

/* Start with a zeroed struct, which can be reused for each function. */
struct signature {
    struct buffer parameters; /* "wj_corner lo, wj_corner hi, double *u" */
    struct buffer arguments;  /* "wj_cell.lo, wj_cell.hi, u" */
    struct buffer types;      /* a text that is equal for two declarations of the same function */
    size_t lo, hi;            /* the indexes of the bounds among the kernel's parameters */
    /* The function handles a single cell, and takes the cell's three indices first. In place of the
     * indices, the kernel takes the bounds wj_lo and wj_hi. */
    bool is_for_cell;
};

/* Fills in `signature` for the function whose parameters start at the `(` `open`, and whose name is
 * on `line`. Fails with a diagnostic if the function cannot have a kernel. */
bool signature_read(struct signature *signature, const struct token *open, unsigned line,
                    struct diagnostics *diagnostics);
void signature_free(struct signature *signature);

#endif
