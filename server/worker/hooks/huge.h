/* Huge pages for the heap in which NVRTC keeps a precompiled header.
 *
 * NVRTC maps the file into that heap privately, 64 KiB at a time, and then writes to half of its
 * pages: for CUB, 2,700 calls and 22,000 faults, which take a third of the compile. Reading the
 * same bytes into huge pages gives the same memory. Like files.c, huge.c defines libc's mmap()
 * again. */
#ifndef SERVER_WORKER_HOOKS_HUGE_H
#define SERVER_WORKER_HOOKS_HUGE_H

#include <stddef.h>

/* The next anonymous mapping of just this size is that heap. Does nothing where the kernel gives no
 * huge pages, since reading into small ones would be slower than mapping. */
void huge_expect_heap(size_t size);

#endif
