/* Finding things in the blocks of the compiler's heap that are in use. */
#ifndef SERVER_WORKER_SNAPSHOT_HEAP_SEARCH_H
#define SERVER_WORKER_SNAPSHOT_HEAP_SEARCH_H

#include "common/span.h"

/* Each word of a block that has room for `count` from there on. */
#define WORDS_FOREACH(word, block, count)        \
    for (uintptr_t *word = (void *)(block).data; \
         (const char *)((word) + (count)) <= (block).data + (block).size; (word)++)

struct heap_match {
    struct span block;
    char *at;
};

/* Steps to each copy of `text`, from a match that is zeroed. */
bool heap_find_text(struct heap_match *match, struct span text);

enum { HEAP_PAIR_LIMIT = 8 };

/* Places where a pointer is followed by a certain word, such as a length. */
struct heap_pairs {
    uintptr_t *seconds[HEAP_PAIR_LIMIT];
    struct span blocks[HEAP_PAIR_LIMIT];
    size_t count;
};

/* Looks only in blocks below `size_limit`. */
struct heap_pairs heap_find_pairs(const void *first, uintptr_t second, size_t size_limit);
void heap_pairs_set(const struct heap_pairs *pairs, uintptr_t second);

#endif
