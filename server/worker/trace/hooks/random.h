/* Hooks for rand() and arc4random(), from which LLVM names its temporary files. With a fixed
 * sequence of numbers, the same request always gets the same names. */
#ifndef SERVER_WORKER_TRACE_HOOKS_RANDOM_H
#define SERVER_WORKER_TRACE_HOOKS_RANDOM_H

#include "common/span.h"

/* Makes both functions return the sequence that belongs to `seed_text`, from the start. The text
 * is not copied. The names need to be unique only within the job's own directory. */
void random_fix(struct span seed_text);

#endif
