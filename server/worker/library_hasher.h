/* A child process that hashes the compiler's libraries while the worker warms the compiler up.
 * The child writes the libraries' manifest (compilers/libraries.h) into a pipe, and exits. */
#ifndef SERVER_WORKER_LIBRARY_HASHER_H
#define SERVER_WORKER_LIBRARY_HASHER_H

#include <sys/types.h>

#include "common/buffer.h"

struct library_hasher {
    pid_t pid;
    int pipe; /* the reading end, which the caller closes; initialise to -1 */
};

/* Forks the child. `earlier_files` is as for libraries_describe(). A failure shows when
 * library_hasher_read() is called. */
void library_hasher_start(struct library_hasher *hasher, struct span earlier_files);
/* Waits for the child, and appends the encoded manifest to `files`. Returns false if the child
 * never started, or did not write a whole manifest. */
bool library_hasher_read(const struct library_hasher *hasher, struct buffer *files);

#endif
