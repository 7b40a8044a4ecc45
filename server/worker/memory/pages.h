/* This process's pages, as the kernel has them. */
#ifndef SERVER_WORKER_MEMORY_PAGES_H
#define SERVER_WORKER_MEMORY_PAGES_H

#include "common/span.h"

enum { POPULATE_READ = 22, POPULATE_WRITE = 23 }; /* MADV_POPULATE_*, which older headers lack */

/* Asks for huge pages, unless there are none that a job would gain by. Returns the size of those
 * that the range will have. */
size_t pages_use_huge(void *start, size_t size);

/* Neighbours that a fork would not give to a child, which must fault each in again. */
struct page_run {
    char *start;
    size_t size;
    bool written; /* and so this process's alone; or else they are a file's */
};

/* Calls `visit` for each, in pieces of a few megabytes at most. */
void pages_visit(void (*visit)(const struct page_run *run, void *context), void *context);
/* The bytes that this process has written since it last shared them. */
uint64_t pages_own_size(void);

#endif
