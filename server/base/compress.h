/* Compression with zstd, a whole buffer at a time. Safe on any thread. */
#ifndef SERVER_BASE_COMPRESS_H
#define SERVER_BASE_COMPRESS_H

#include "common/buffer.h"

/* zstd levels. EFFORT_QUICK is for data that a request may be waiting for. EFFORT_THOROUGH is for
 * data that is written once and copied to every node. */
enum effort { EFFORT_QUICK = 3, EFFORT_THOROUGH = 12 };

/* Appends the compressed `bytes` to `out`, and returns all of `out`. */
struct span compress(struct span bytes, enum effort effort, struct buffer *out);
/* Frees the megabytes that EFFORT_THOROUGH keeps for the next call. */
void compress_release_memory(void);
/* Appends the decompressed `bytes` to `out`. Fails if the data is damaged or would exceed
 * FRAME_LIMIT, or if memory runs out. */
bool decompress(struct span bytes, struct buffer *out);

#endif
