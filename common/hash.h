/* The 64-bit FNV-1a hash, for file names and hash tables. Never use this hash where a collision
 * could give a wrong answer. */
#ifndef COMMON_HASH_H
#define COMMON_HASH_H

#include "common/span.h"

#define HASH_SEED UINT64_C(0xcbf29ce484222325)

static inline uint64_t hash_byte(uint64_t hash, unsigned char byte)
{
    return (hash ^ byte) * UINT64_C(0x100000001b3);
}

static inline uint64_t hash_bytes(uint64_t hash, struct span bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        hash = hash_byte(hash, (unsigned char)bytes.data[i]);
    return hash;
}

#endif
