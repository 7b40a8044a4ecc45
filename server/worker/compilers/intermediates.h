/* Reads the files that nvcc's steps have passed to each other. The tracer keeps nvcc from removing
 * those files, so they stay in the job's temporary directory until the job ends. */
#ifndef SERVER_WORKER_COMPILERS_INTERMEDIATES_H
#define SERVER_WORKER_COMPILERS_INTERMEDIATES_H

#include "common/span.h"

/* Returns the contents of each intermediate file whose name has this ending. A file that cannot be
 * read is empty. Nothing is freed. */
struct spans intermediates_read(const char *ending);

#endif
