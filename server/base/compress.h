/* zstd, a whole buffer at a time. Safe on any thread. */
#ifndef SERVER_BASE_COMPRESS_H
#define SERVER_BASE_COMPRESS_H

#include "common/buffer.h"

/* For what a request may be waiting on, and for what is written once and copied to every node. */
enum effort { EFFORT_QUICK = 3, EFFORT_THOROUGH = 12 };

/* Both append to `out`. compress() returns all of it. */
struct span compress(struct span bytes, enum effort effort, struct buffer *out);
bool decompress(struct span bytes, struct buffer *out);

#endif
