/* Asks the kernel about this process's pages, through /proc/self/maps and /proc/self/pagemap,
 * and requests transparent huge pages. */
#ifndef SERVER_WORKER_MEMORY_PAGES_H
#define SERVER_WORKER_MEMORY_PAGES_H

#include "common/span.h"

#include "common/syscalls.h"

/* Requests huge pages for a range of addresses, if the system has huge pages of a size that
 * speeds a job up. Returns the size of the pages that the range will have. */
size_t pages_use_huge(void *start, size_t size);

/* Copies this process's densely used memory to huge pages of its own, which takes less time than a
 * page fault for each write to memory that a fork has shared, and makes later reads faster. Stops
 * when the kernel has no huge page, and does nothing before Linux 6.1. Returns the bytes copied. */
uint64_t pages_copy_to_huge(void);

/* Adjacent resident pages that a forked child would have to fault in again. */
struct page_run {
    char *start;
    size_t size;
    bool written; /* true: written by this process and not shared; false: mapped from a file */
};

/* Calls `visit` for each run in this process's private mappings. A long run is reported in
 * pieces of at most 512 pages. */
void pages_visit(void (*visit)(const struct page_run *run, void *context), void *context);
/* Returns the bytes in the pages that this process has written and does not share. */
uint64_t pages_own_size(void);

#endif
