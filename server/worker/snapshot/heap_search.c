#include "server/worker/snapshot/heap_search.h"

#include "server/worker/memory/heap.h"

bool heap_find_text(struct heap_match *match, struct span text)
{
    struct span rest = {0};
    if (match->at)
        rest = span_from(match->block, (size_t)(match->at - match->block.data) + 1);
    for (;;) {
        match->at = NULL;
        if (rest.data && rest.size >= text.size)
            match->at = memmem(rest.data, rest.size, text.data, text.size);
        if (match->at)
            return true;
        if (!heap_next(&match->block))
            return false;
        rest = match->block;
    }
}

struct heap_pairs heap_find_pairs(const void *first, uintptr_t second, size_t size_limit)
{
    struct heap_pairs pairs = {0};
    HEAP_FOREACH (block) {
        if (block.size >= size_limit)
            continue;
        WORDS_FOREACH (word, block, 2)
            if (word[0] == (uintptr_t)first && word[1] == second && pairs.count < HEAP_PAIR_LIMIT) {
                pairs.blocks[pairs.count] = block;
                pairs.seconds[pairs.count++] = &word[1];
            }
    }
    return pairs;
}

void heap_pairs_set(const struct heap_pairs *pairs, uintptr_t second)
{
    for (size_t i = 0; i < pairs->count; i++)
        *pairs->seconds[i] = second;
}
