#include "server/base/compress.h"

#include <zstd.h>

#include "protocol/wire.h"
#include "server/base/alloc.h"

/* Each zstd block takes at least four bytes, and expands to at most 128 KiB. A frame that claims a
 * greater ratio is damaged, and gets no memory. */
enum { GREATEST_RATIO = 32 * 1024 };

struct span compress(struct span bytes, enum effort effort, struct buffer *out)
{
    size_t bound = ZSTD_compressBound(bytes.size);
    char *room = buffer_reserve(out, bound);
    if (!room)
        out_of_memory();
    size_t size = ZSTD_compress(room, bound, bytes.data, bytes.size, (int)effort);
    if (ZSTD_isError(size))
        out_of_memory(); /* the only cause, since the room is enough for any input */
    buffer_commit(out, size);
    return xspan(out);
}

bool decompress(struct span bytes, struct buffer *out)
{
    unsigned long long expected = ZSTD_getFrameContentSize(bytes.data, bytes.size);
    if (expected > FRAME_LIMIT || expected / GREATEST_RATIO > bytes.size)
        return false;
    char *room = buffer_reserve(out, expected);
    if (!room || ZSTD_decompress(room, expected, bytes.data, bytes.size) != expected)
        return false;
    buffer_commit(out, expected);
    return true;
}
