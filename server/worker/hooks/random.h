/* The random numbers from which LLVM names its temporary files. Like files.c, random.c defines
 * libc's functions again, and the compiler calls those. */
#ifndef SERVER_WORKER_HOOKS_RANDOM_H
#define SERVER_WORKER_HOOKS_RANDOM_H

/* From now on they give one fixed sequence, from its start. Names need be unique only within the
 * job's own directory. */
void random_fix(void);

#endif
