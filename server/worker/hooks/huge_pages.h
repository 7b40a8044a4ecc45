/* Huge pages for the heap in which NVRTC keeps a precompiled header.
 *
 * NVRTC maps the file into that heap privately, 64 KiB at a time, and then writes to half of its
 * pages: for CUB, 2,700 calls and 22,000 faults, which take a third of the compile. Reading the
 * same bytes into huge pages gives the same memory. Like files.c, huge_pages.c defines libc's
 * mmap() again. */
#ifndef SERVER_WORKER_HOOKS_HUGE_PAGES_H
#define SERVER_WORKER_HOOKS_HUGE_PAGES_H

#include <stdbool.h>
#include <stddef.h>

enum { POPULATE_READ = 22, POPULATE_WRITE = 23 }; /* MADV_POPULATE_*, which older headers lack */

/* The next anonymous mapping of just this size is that heap. Does nothing where there are no
 * useful huge pages, since reading into small ones would be slower than mapping. */
void huge_expect_heap(size_t size);

/* For a spare child: has the kernel clear one more page of as many as the last jobs filled, which
 * is otherwise much of a job's time. Returns false when there are no more. */
bool huge_prefault_next(void);

#endif
