#include "server/worker/trace/hooks/random.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "common/hash.h"
#include "server/worker/trace/hooks/hook.h"

static atomic_uint draws; /* 0 until the sequence is fixed */
static struct span seed;

void random_fix(struct span seed_text)
{
    seed = seed_text;
    draws = 1;
}

static uint32_t draw(void)
{
    unsigned count = draws++;
    uint64_t hash = hash_bytes(HASH_SEED, (struct span){(char *)&count, sizeof count});
    return (uint32_t)(hash_bytes(hash, seed) >> 17);
}

HOOK(int, rand, (void))
{
    if (!draws)
        return NEXT(rand)();
    return (int)(draw() & RAND_MAX);
}

/* LLVM prefers arc4random() to rand() where libc has both. */
HOOK(uint32_t, arc4random, (void))
{
    if (!draws)
        return NEXT(arc4random)();
    return draw();
}
