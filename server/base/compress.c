#include "server/base/compress.h"

#include <zstd.h>

#include "protocol/wire.h"
#include "server/base/alloc.h"

/* Each zstd block takes at least four bytes, and gives at most 128 KiB. */
enum { GREATEST_RATIO = 32 * 1024 };

struct span compress(struct span bytes, enum effort effort, struct buffer *out)
{
    size_t bound = ZSTD_compressBound(bytes.size);
    char *room = buffer_reserve(out, bound);
    size_t size = room ? ZSTD_compress(room, bound, bytes.data, bytes.size, (int)effort) : 0;
    if (room && !ZSTD_isError(size))
        buffer_commit(out, size);
    else
        out->failed = true;
    return xspan(out);
}

bool decompress(struct span bytes, struct buffer *out)
{
    unsigned long long expected = ZSTD_getFrameContentSize(bytes.data, bytes.size);
    bool plausible = expected <= FRAME_LIMIT && expected / GREATEST_RATIO <= bytes.size;
    char *room = plausible ? buffer_reserve(out, expected) : NULL;
    if (!room || ZSTD_decompress(room, expected, bytes.data, bytes.size) != expected)
        return false;
    buffer_commit(out, expected);
    return true;
}
