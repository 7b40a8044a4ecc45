/* The compiler's private heap. heap.c defines malloc(), free() and the related functions, so the
 * compiler's libraries call the worker's versions instead of libc's. While heap_use(true) is in
 * force, blocks come from this heap. At any other time they come from libc, which keeps the
 * worker's own allocations out of the compiler's heap. free() tells the two apart by address.
 *
 * The heap exists for two reasons:
 *
 *   - Speed. The heap is a single range of addresses on huge pages. After a fork, the child
 *     allocates only from fresh pages and never reuses an inherited block. That spares most page
 *     faults and copies on write. A large job's other faults go to a populator (populator.h).
 *   - Snapshots. The heap's blocks can be listed, which is how a snapshot finds the compiler's
 *     copy of the source, and any use of the program's name or of a macro
 *     (server/worker/snapshot/ops.h).
 *
 * The heap has no lock. Only the thread that called heap_open() allocates from the heap, and a
 * block that another thread frees is simply never reused. */
#ifndef SERVER_WORKER_MEMORY_HEAP_H
#define SERVER_WORKER_MEMORY_HEAP_H

#include "common/span.h"

/* A block of at least this size starts on a page boundary. */
enum { HEAP_LARGE_BLOCK = 256 << 10 };

/* Reserves the heap's addresses. If a resource limit forbids that, the compiler gets libc's
 * heap, and heap_is_whole() returns false. */
void heap_open(void);
/* Makes this thread allocate from this heap if `wanted`, and otherwise from libc's. Returns the
 * previous setting. Has no effect in any thread but the thread that opened the heap. */
bool heap_use(bool wanted);
/* To be called before a fork. Gives back the pages that were faulted in ahead of the heap, which
 * both processes would otherwise copy. */
void heap_prepare_fork(void);
/* To be called after a fork. Makes all later blocks come from fresh pages, and never from the
 * pages that are now shared. */
void heap_renew(void);
/* Moves the addresses of all later blocks, by an amount that depends on `seed`. */
void heap_shift(size_t seed);
/* Returns whether this heap holds everything that was allocated under heap_use(true). If not, a
 * search of the heap proves nothing. */
bool heap_is_whole(void);

/* Returns the range of addresses that has been used so far. */
struct span heap_extent(void);
/* Returns the part of heap_extent() that has been used since the last heap_renew(). */
struct span heap_own_extent(void);
/* Faults in some memory, `offset` bytes past the start of heap_own_extent(). Returns the number
 * of bytes, which is a huge page where there are huge pages; or 0 on failure. */
size_t heap_prefault(size_t offset);

/* Advances `block` to the next allocated block, in the order of addresses. Start with a zeroed
 * span. Returns false after the last block. */
bool heap_next(struct span *block);

#define HEAP_FOREACH(block) for (struct span block = {0}; heap_next(&(block));)

#endif
