/* What a compiler prints, past its log: nvJitLink reports a symbol that is defined twice in no
 * other way. It is kept in the job's `temporary` directory, which may be NULL. */
#ifndef SERVER_WORKER_COMPILERS_PRINTED_H
#define SERVER_WORKER_COMPILERS_PRINTED_H

#include "common/buffer.h"

/* Sends this process's standard output and error there, in place of what was printed before. */
void printed_capture(const char *temporary);
/* Reads it into `text`. */
struct span printed_read(const char *temporary, struct buffer *text);

#endif
