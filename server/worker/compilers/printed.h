/* Captures what a compiler prints to standard output and standard error, apart from its log. For
 * example, nvJitLink reports a symbol that is defined twice in no other way.
 *
 * The text is kept in a file in the job's `temporary` directory, where the supervisor can still
 * read it if the job crashes. If `temporary` is NULL, nothing is captured. */
#ifndef SERVER_WORKER_COMPILERS_PRINTED_H
#define SERVER_WORKER_COMPILERS_PRINTED_H

#include "common/buffer.h"

/* Redirects this process's standard output and standard error to the file, and empties the file. */
void printed_capture(const char *temporary);
/* Reads the captured text into `text`, which the caller frees. Returns the contents of `text`. */
struct span printed_read(const char *temporary, struct buffer *text);

#endif
