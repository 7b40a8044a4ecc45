/* Searches the allocated blocks of the compiler's heap (server/worker/memory/heap.h) for text
 * and for pointers. The snapshot operations find the compiler's private data structures this
 * way. */
#ifndef SERVER_WORKER_SNAPSHOT_HEAP_SEARCH_H
#define SERVER_WORKER_SNAPSHOT_HEAP_SEARCH_H

#include "common/span.h"

/* Points `word` at each pointer-sized word of `block` for which `word[count - 1]` is still
 * inside the block. */
#define WORDS_FOREACH(word, block, count)        \
    for (uintptr_t *word = (void *)(block).data; \
         (const char *)((word) + (count)) <= (block).data + (block).size; (word)++)

struct heap_match {
    struct span block; /* the block that holds the match */
    char *at;          /* the start of the match */
};

/* Advances `match` to the next occurrence of `text` in the heap. Start with a zeroed `match`.
 * Returns false when there are no more occurrences. */
bool heap_find_text(struct heap_match *match, struct span text);

enum { HEAP_PAIR_LIMIT = 8 };

/* The places where a given pointer is followed by a given word. C++ strings and buffers are laid
 * out like that: a pointer and a length, or a start and an end. */
struct heap_pairs {
    uintptr_t *seconds[HEAP_PAIR_LIMIT]; /* the second word of each pair */
    struct span blocks[HEAP_PAIR_LIMIT]; /* the block that holds each pair */
    size_t count;
};

/* Returns up to HEAP_PAIR_LIMIT places where `first` is followed by `second`, in the blocks that
 * are smaller than `size_limit`. */
struct heap_pairs heap_find_pairs(const void *first, uintptr_t second, size_t size_limit);
/* Overwrites the second word of every pair with `second`. */
void heap_pairs_set(const struct heap_pairs *pairs, uintptr_t second);

#endif
