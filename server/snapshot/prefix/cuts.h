/* Where a compile can be stopped, and later resumed with other text.
 *
 * A cut is the end of a line that ends a directive or a declaration, outside all brackets and
 * conditionals. Whether there is one depends only on the text before it, so sources that start
 * alike have the same cuts. The search ends at anything that would put the number of a line in
 * doubt. */
#ifndef SERVER_SNAPSHOT_PREFIX_CUTS_H
#define SERVER_SNAPSHOT_PREFIX_CUTS_H

#include "rewrite/lexer.h"

struct cut {
    int line; /* how many lie before it */
    size_t offset;
    bool after_include; /* one lies between the last cut and this */
    bool after_kernel;  /* a __global__ lies anywhere before it */
    bool after_code;    /* so does anything but comments, #includes, macros and conditionals */
};

struct cut_search {
    struct span source;
    struct lexer lexer;
    int brackets;
    int conditionals;
    struct cut cut; /* the last that was found; at first, the start of the source */
};

struct cut_search cuts_begin(struct span source);
/* Moves `cut` on. Fails, and leaves it, when there is no other. */
bool cuts_next(struct cut_search *search);

#endif
