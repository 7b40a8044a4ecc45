/* A function's target is in its attributes "target-cpu" and "target-features". LLVM writes
 * attribute groups unabbreviated, so each key and value is a run of characters and a zero, every
 * one a number in 6-bit chunks: five bits of value, the least first, and a sixth that says whether
 * more follow. They lie at any bit, but a key is over a hundred bits long, so a search for it finds
 * nothing else. */
#include "server/worker/compilers/bitcode.h"

#include <stdlib.h>

#include "server/base/alloc.h"

enum { CHUNK_BITS = 6, MORE = 1 << 5, VALUE_LIMIT = 4096 };

struct bits {
    struct span bytes;
    size_t at;
};

static unsigned take_chunk(struct bits *bits)
{
    size_t byte = bits->at / 8;
    const unsigned char *data = (const unsigned char *)bits->bytes.data;
    unsigned window = (byte < bits->bytes.size ? data[byte] : 0U) |
                      (byte + 1 < bits->bytes.size ? (unsigned)data[byte + 1] << 8 : 0U);
    unsigned chunk = window >> bits->at % 8 & ((1U << CHUNK_BITS) - 1);
    bits->at += CHUNK_BITS;
    return chunk;
}

static unsigned take_character(struct bits *bits)
{
    unsigned low = take_chunk(bits);
    return low & MORE ? (low & ~(unsigned)MORE) | take_chunk(bits) << 5 : low;
}

/* Finds the next attribute with this key, and copies its value. */
static bool next_value(struct bits *bits, const char *key, char value[VALUE_LIMIT])
{
    for (; bits->at < bits->bytes.size * 8; bits->at++) {
        struct bits probe = *bits;
        size_t matched = 0;
        while (key[matched] && take_character(&probe) == (unsigned char)key[matched])
            matched++;
        if (key[matched] || take_character(&probe) != 0)
            continue;
        size_t size = 0;
        while (size < VALUE_LIMIT - 1 && (value[size] = (char)take_character(&probe)))
            size++;
        value[size] = '\0';
        *bits = probe;
        return true;
    }
    return false;
}

/* Code for "xnack+" needs it, and code that says nothing runs either way. */
static char *conflicting_feature(struct span processor, struct span features, struct span target)
{
    while (features.size) {
        struct span feature = span_cut(&features, ',');
        struct span name = span_from(feature, feature.size > 0);
        if (!span_is(name, "xnack") && !span_is(name, "sramecc"))
            continue;
        char *needed = xformat("%.*s:%.*s%c", SPAN_ARG(processor), SPAN_ARG(name), feature.data[0]);
        if (!span_contains(target, needed + processor.size))
            return needed;
        free(needed);
    }
    return NULL;
}

char *bitcode_other_target(struct span bitcode, struct span target)
{
    char value[VALUE_LIMIT];
    struct span features = target;
    struct span processor = span_cut(&features, ':');
    for (struct bits bits = {bitcode, 0}; next_value(&bits, "target-cpu", value);)
        if (!span_is(processor, value))
            return xstring(span_of(value));
    char *other = NULL;
    for (struct bits bits = {bitcode, 0}; !other && next_value(&bits, "target-features", value);)
        other = conflicting_feature(processor, span_of(value), target);
    return other;
}
