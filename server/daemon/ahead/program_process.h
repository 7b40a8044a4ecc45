/* Finds the process that is the program behind a client. A program that starts nvcc has a new
 * client for each compile, and its requests must still count as one series. */
#ifndef SERVER_DAEMON_AHEAD_PROGRAM_PROCESS_H
#define SERVER_DAEMON_AHEAD_PROGRAM_PROCESS_H

#include <stdbool.h>
#include <sys/types.h>

/* Returns `client`, or its nearest ancestor that is more than a launcher of commands. A wrong
 * answer only makes predictions worse. */
pid_t program_process_of(pid_t client);
/* Whether the process has exited. A process that its parent has not yet collected counts only if
 * the check `is_thorough`, which costs more. */
bool program_process_has_ended(pid_t pid, bool is_thorough);

#endif
