/* Turns the parameters of a marked function into those of its kernel, and into the call. */
#ifndef REWRITE_WRAP_SIGNATURE_H
#define REWRITE_WRAP_SIGNATURE_H

#include "rewrite/lexer.h"

/* A zeroed one is ready, and it can be used again. */
struct signature {
    struct buffer parameters; /* "wj_corner lo, wj_corner hi, double *u" */
    struct buffer arguments;  /* "wj_cell.lo, wj_cell.hi, u" */
    struct buffer types;      /* the same for two declarations of one function */
    size_t lo, hi;            /* their places among the kernel's parameters */
    /* The function is for one cell, and takes its indices first. The kernel has the bounds in their
     * place, as wj_lo and wj_hi. */
    bool is_for_cell;
};

/* `open` is the `(` after the function's name, which is at `line`. Fails with a diagnostic. */
bool signature_read(struct signature *signature, const struct token *open, unsigned line,
                    struct diagnostics *diagnostics);
void signature_free(struct signature *signature);

#endif
