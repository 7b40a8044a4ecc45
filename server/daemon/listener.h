/* The daemon's socket. Whoever calls these has the lock of daemon_lock.h. */
#ifndef SERVER_DAEMON_LISTENER_H
#define SERVER_DAEMON_LISTENER_H

#include "common/error.h"

bool listener_open(struct error *error);
/* Accepts a client that has had to wait for a descriptor, if there is one now. */
void listener_admit(void);
/* Such clients can be sent nothing, so their heartbeat is the socket's modification time. */
void listener_beat(void);
/* Puts the socket back if a cleaner of /tmp has taken it. Returns false if it cannot. */
bool listener_check(void);
void listener_close(void);

/* The protocol page gives other people's clients only the name of the host's socket. A daemon in
 * a job or a container links that name to its own socket, unless the host has a daemon.
 * libwarmjit does not follow the link. */
void listener_link_host_name(void);

#endif
