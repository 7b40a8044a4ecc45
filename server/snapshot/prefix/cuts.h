/* Finds the places in a source where a compile can be stopped, and later resumed with other
 * text. The daemon uses this to plan snapshots, and the worker to carry the plan out.
 *
 * Such a place is called a cut. A cut is the end of a line that ends a directive or a
 * declaration, outside all brackets and conditionals. Whether a place is a cut depends only on
 * the text before that place, so sources that start alike have the same cuts. The search ends at
 * anything that would put line numbers in doubt, such as a #line directive that is conditional or
 * has more than a number. */
#ifndef SERVER_SNAPSHOT_PREFIX_CUTS_H
#define SERVER_SNAPSHOT_PREFIX_CUTS_H

#include "rewrite/lexer.h"

struct cut {
    int line;           /* the number of lines before the cut */
    size_t offset;      /* the number of bytes before the cut */
    bool after_include; /* there is an #include between the previous cut and this cut */
    bool after_kernel;  /* there is a __global__ somewhere before the cut */
    /* Before the cut there is something other than comments, #includes, macros and conditionals. */
    bool after_code;
    bool after_line_directive; /* there is a #line somewhere before the cut */
    int renumbering;           /* what such a #line adds to the number of each line after the cut */
};

struct cut_search {
    struct span source;
    struct lexer lexer;
    int brackets;     /* how many brackets are open */
    int conditionals; /* how many #if blocks are open */
    struct cut cut;   /* the latest cut that was found; at first, the start of the source */
};

/* Starts a search of `source`, which must outlive the search. There is nothing to free. */
struct cut_search cuts_begin(struct span source);
/* Advances `search->cut` to the next cut. Returns false, and leaves `search->cut` unchanged, if
 * there are no more cuts. */
bool cuts_next(struct cut_search *search);

#endif
