#include "server/base/compress.h"

#include <stdatomic.h>
#include <zstd.h>

#include "protocol/wire.h"
#include "server/base/alloc.h"

/* Each zstd block takes at least four bytes, and expands to at most 128 KiB. A frame that claims a
 * greater ratio is damaged, and gets no memory. */
enum { GREATEST_RATIO = 32 * 1024 };

/* Making a context asks the processor for its features, which in a virtual machine takes longer
 * than handling a small entry. So one context of each kind is kept between calls. A thread takes
 * the spare context while it works, and makes a new context if there is no spare. */
static _Atomic(ZSTD_CCtx *) spare_compressor;
static _Atomic(ZSTD_DCtx *) spare_decompressor;
enum { LARGEST_SPARE = 1 << 20 };

struct span compress(struct span bytes, enum effort effort, struct buffer *out)
{
    size_t bound = ZSTD_compressBound(bytes.size);
    char *room = buffer_reserve(out, bound);
    ZSTD_CCtx *context = atomic_exchange(&spare_compressor, NULL);
    if (!context)
        context = ZSTD_createCCtx();
    if (!room || !context)
        out_of_memory();
    size_t size = ZSTD_compressCCtx(context, room, bound, bytes.data, bytes.size, (int)effort);
    if (effort == EFFORT_THOROUGH || ZSTD_sizeof_CCtx(context) <= LARGEST_SPARE)
        context = atomic_exchange(&spare_compressor, context);
    ZSTD_freeCCtx(context);
    if (ZSTD_isError(size))
        out_of_memory(); /* the only cause, since the room is enough for any input */
    buffer_commit(out, size);
    return xspan(out);
}

void compress_release_memory(void)
{
    ZSTD_freeCCtx(atomic_exchange(&spare_compressor, NULL));
}

bool decompress(struct span bytes, struct buffer *out)
{
    unsigned long long expected = ZSTD_getFrameContentSize(bytes.data, bytes.size);
    if (expected > FRAME_LIMIT || expected / GREATEST_RATIO > bytes.size)
        return false;
    char *room = buffer_reserve(out, expected);
    if (!room)
        return false;
    ZSTD_DCtx *context = atomic_exchange(&spare_decompressor, NULL);
    if (!context)
        context = ZSTD_createDCtx();
    if (!context)
        return false;
    size_t size = ZSTD_decompressDCtx(context, room, expected, bytes.data, bytes.size);
    ZSTD_freeDCtx(atomic_exchange(&spare_decompressor, context));
    if (size != expected)
        return false;
    buffer_commit(out, expected);
    return true;
}
