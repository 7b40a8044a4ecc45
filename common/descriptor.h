/* Moving file descriptors: to another process, or to a safer number. */
#ifndef ___COMMON_DESCRIPTOR_H
#define ___COMMON_DESCRIPTOR_H

#include <stdbool.h>

/* Sends a copy of `fd` over a Unix socket, as a single byte with SCM_RIGHTS. Does not wait. */
bool descriptor_send(int socket, int fd);
/* Receives a descriptor from descriptor_send(). Returns the descriptor, which is close-on-exec, or
 * -1 on failure and at the end of the stream. */
int descriptor_receive(int socket);

/* Returns `fd`, moved above descriptors 0 to 2 if necessary. A program may close a standard stream
 * and still write to that number, so the library must never keep a socket there. A negative `fd` is
 * returned unchanged. */
int descriptor_raise(int fd);

#endif
