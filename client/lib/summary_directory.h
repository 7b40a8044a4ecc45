/* How `warmjit run --summary` finds the request logs of the processes that it has started.
 *
 * The command creates an empty directory and passes the path down in WARMJIT_SUMMARY_DIR. Each
 * process writes its request log there, so the directory holds the logs of one run.
 *
 * A process may be unable to write there, as in a container with another /tmp. Such a process sends
 * a datagram to the alarm socket, an abstract socket named after the directory, and the command
 * then says that the summary is incomplete. */
#ifndef CLIENT_LIB_SUMMARY_DIRECTORY_H
#define CLIENT_LIB_SUMMARY_DIRECTORY_H

#include <stdbool.h>
#include <sys/socket.h>
#include <sys/un.h>

/* Tells the command that a request is missing from the summary. If the command cannot be reached,
 * prints a warning with the text of errno instead. Only a process's first call does anything. */
void summary_directory_raise_alarm(const char *directory);

/* Leaves an empty file, a mark, in `directory` to say that a process has loaded a library (see
 * sightings.h). A failure is ignored, since the summary's counts are right without the mark. */
void summary_directory_mark(const char *directory, const char *name);
bool summary_directory_has_mark(const char *directory, const char *name);

/* Sets `address` to that of the alarm socket for `directory`, and returns the address's size. */
socklen_t summary_directory_alarm_address(const char *directory, struct sockaddr_un *address);

#endif
