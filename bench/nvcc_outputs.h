/* Compares what nvcc has written through warmjit with what nvcc has written by itself. */
#ifndef BENCH_NVCC_OUTPUTS_H
#define BENCH_NVCC_OUTPUTS_H

#include "common/buffer.h"

enum likeness {
    LIKENESS_NONE,
    /* The sections with instructions or constants are equal. No more can be asked where warmjit
     * shows nvcc another directory, since line tables and private names depend on the directory. */
    LIKENESS_CODE,
    LIKENESS_BYTES, /* every byte is equal, except nvcc's process id in names with tmpxft_ */
};

/* Compares two cubins, or two objects and the cubins inside them. Overwrites the process ids in
 * both buffers. */
enum likeness nvcc_outputs_compare(struct buffer *direct, struct buffer *served);

#endif
