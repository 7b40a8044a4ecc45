/* What a helper process does first, so that it carries nothing over from the rank that began it;
 * and how it looks after its own children. */
#ifndef COMMON_PROCESS_H
#define COMMON_PROCESS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Closes every descriptor from `first` up. */
void process_close_from(int first);
/* Unblocks every signal and gives each its default action. */
void process_reset_signals(void);

/* Whether a signal has stopped this child. One that a debugger holds does not count. */
bool process_is_stopped(pid_t child);

/* Resident bytes, since compilers reserve far more address space than they use; 0 if it has gone.
 */
uint64_t process_memory(pid_t pid);

#endif
