/* CUDA's names and headers, and HIP's for them. */
#ifndef REWRITE_HIPIFY_TABLE_H
#define REWRITE_HIPIFY_TABLE_H

#include <stdbool.h>

/* Names that share a stem. Each word of `endings` completes both stems; a word "A=B" completes
 * CUDA's with A and HIP's with B; and "-" is the empty ending. */
struct family {
    const char *cuda, *hip, *endings;
};

struct header_name {
    const char *cuda, *hip;
    bool is_common; /* in quotes, it may well be a program's own */
};

/* Both end with a row of NULLs. */
extern const struct family hipify_families[];
extern const struct header_name hipify_headers[];

#endif
