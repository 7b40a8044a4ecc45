/* Deep copies of a `struct result`, packed into a single block of memory. A copy takes two passes
 * over the same data: the first pass only measures the block, and the second fills the block. Each
 * copied span is aligned for any type and followed by a NUL. */
#ifndef RESULT_COPY_H
#define RESULT_COPY_H

#include "protocol/result.h"

struct packing {
    char *block; /* NULL in the measuring pass */
    size_t size; /* the bytes used so far */
};

/* Copies `*bytes` into the block, and points `bytes` at the copy. An empty span becomes absent. The
 * measuring pass leaves `bytes` unchanged. */
void pack_span(struct packing *packing, struct span *bytes);
void pack_outputs(struct packing *packing, struct span outputs[OUTPUT_COUNT]);
/* Whether `outputs`, which lie in `block`, can be packed at the start of that same block. That
 * needs each output to move only towards the start. */
bool can_pack_outputs_in_place(struct span block, const struct span outputs[OUTPUT_COUNT]);
/* Packs every span and list in `result`. */
void pack_result(struct packing *packing, struct result *result);

#endif
