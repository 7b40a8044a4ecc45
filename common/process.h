/* Process utilities for the daemon and the workers: dropping the state inherited from the program
 * that started the process, and inspecting child processes. */
#ifndef COMMON_PROCESS_H
#define COMMON_PROCESS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Closes every descriptor from `first` up. */
void process_close_from(int first);
/* Unblocks every signal, and restores the default action of each. */
void process_reset_signals(void);

/* Returns whether a signal has stopped `child`. A child that a debugger holds does not count. */
bool process_is_stopped(pid_t child);

/* Returns whether the process has no thread but its first; fork() copies only a single thread.
 * `entry` is the process's name in /proc, such as "self". */
bool process_has_single_thread(const char *entry);

/* Returns whether the process exists and has the command name `name`. */
bool process_is_named(pid_t pid, const char *name);

/* Returns the resident memory of a process in bytes, or 0 if the process has gone. The virtual size
 * would mislead, since compilers reserve far more address space than is used. */
uint64_t process_memory(pid_t pid);

#endif
