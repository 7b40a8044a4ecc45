/* A function's target is in its attributes "target-cpu" and "target-features". LLVM writes
 * attribute groups unabbreviated, so each key and each value is a run of characters followed by
 * a zero. Every character is a number in 6-bit chunks, least significant first: five bits of
 * value, and a sixth bit that says whether another chunk follows.
 *
 * An attribute may start at any bit. But a key is over a hundred bits long, so a search for the
 * key at every bit finds nothing else. */
#include "server/worker/compilers/bitcode.h"

#include <stdlib.h>

#include "server/base/alloc.h"

enum { CHUNK_BITS = 6, MORE = 1 << 5, VALUE_LIMIT = 4096 };

struct bits {
    struct span bytes;
    size_t at; /* in bits */
};

static unsigned take_chunk(struct bits *bits)
{
    size_t byte = bits->at / 8;
    const unsigned char *data = (const unsigned char *)bits->bytes.data;
    unsigned window = 0; /* the two bytes that the chunk lies in; zeros past the end */
    if (byte < bits->bytes.size)
        window = data[byte];
    if (byte + 1 < bits->bytes.size)
        window |= (unsigned)data[byte + 1] << 8;
    unsigned chunk = window >> bits->at % 8 & ((1U << CHUNK_BITS) - 1);
    bits->at += CHUNK_BITS;
    return chunk;
}

static unsigned take_character(struct bits *bits)
{
    unsigned low = take_chunk(bits);
    if (!(low & MORE))
        return low;
    return (low & ~(unsigned)MORE) | take_chunk(bits) << 5;
}

/* Advances `bits` past the next attribute named `key`, and copies the attribute's value into
 * `value`. Returns false if there is no such attribute. */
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

/* Checks `features`, a list such as "+xnack,-sramecc", against `target`. Code that was compiled
 * with xnack or sramecc on or off needs the same setting; code that says nothing runs either
 * way. Returns the target that the code needs, which the caller frees, or NULL if there is no
 * conflict. */
static char *conflicting_feature(struct span processor, struct span features, struct span target)
{
    while (features.size) {
        struct span feature = span_cut(&features, ',');
        if (!feature.size)
            continue;
        struct span name = span_from(feature, 1); /* after the + or - */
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
