/* The tables that map CUDA's names and headers to HIP's. */
#ifndef REWRITE_HIPIFY_TABLE_H
#define REWRITE_HIPIFY_TABLE_H

#include <stdbool.h>

/* Names that share a stem. `cuda` and `hip` are the two stems, and `endings` is a list of words
 * with spaces between. A plain word completes both stems. A word "A=B" completes CUDA's stem with A
 * and HIP's stem with B. The word "-" is the empty ending. */
struct family {
    const char *cuda, *hip, *endings;
};

struct header_name {
    const char *cuda, *hip;
    /* In quotes, the name may well mean a program's own header, so is not translated. */
    bool is_common;
};

/* Both tables end with a row of NULLs. */
extern const struct family hipify_families[];
extern const struct header_name hipify_headers[];

#endif
