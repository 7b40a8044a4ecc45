/* The compiler's heap. heap.c defines malloc() and its kin again, and the compiler calls those.
 *
 * It is there for two reasons. It lies on huge pages, and a forked child allocates only from new
 * ones, which spares most page faults. And its blocks can be listed, which is how a snapshot finds
 * what a compiler has made of the program's name and macros. */
#ifndef SERVER_WORKER_MEMORY_HEAP_H
#define SERVER_WORKER_MEMORY_HEAP_H

#include "common/span.h"

/* A block of at least this size starts a page. */
enum { HEAP_LARGE_BLOCK = 256 << 10 };

/* Reserves its addresses. Where a limit forbids that, the compiler gets libc's heap. */
void heap_open(void);
/* Chooses between this heap and libc's, and returns the earlier choice. Only the thread that opened
 * it may choose this one; any may free a block. */
bool heap_use(bool wanted);
/* After a fork: leaves the pages that are shared to their blocks, and never reuses those. */
void heap_renew(void);
/* Moves where the blocks from now on will lie, by an amount that depends on `seed`. */
void heap_shift(size_t seed);
/* Whether it has all that the compiler has allocated while it was in use. */
bool heap_is_whole(void);

/* All that has been used, and the part of that since heap_renew(). */
struct span heap_extent(void);
struct span heap_own_extent(void);
/* Faults in the page `offset` bytes into its own extent, and returns the size of that; or 0. */
size_t heap_prefault(size_t offset);

/* Steps to each block that is in use, from one that is zeroed. */
bool heap_next(struct span *block);

#define HEAP_FOREACH(block) for (struct span block = {0}; heap_next(&(block));)

#endif
