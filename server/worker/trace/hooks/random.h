/* The random numbers from which LLVM names its temporary files. Like files.c, random.c defines
 * libc's functions again, and the compiler calls those. */
#ifndef SERVER_WORKER_TRACE_HOOKS_RANDOM_H
#define SERVER_WORKER_TRACE_HOOKS_RANDOM_H

#include "common/span.h"

/* From now on they give the sequence that belongs to `seed_text`, from its start. That text must
 * last. Names need be unique only within the job's own directory. */
void random_fix(struct span seed_text);

#endif
