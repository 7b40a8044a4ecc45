/* The daemon's listening socket. Call these functions only with the lock of daemon_lock.h held. */
#ifndef SERVER_DAEMON_LISTENER_H
#define SERVER_DAEMON_LISTENER_H

#include "common/error.h"

bool listener_open(struct error *error);
/* Accepts a client that has had to wait for a descriptor, if a descriptor is free now. */
void listener_admit(void);
/* Touches the socket while a client waits to be accepted. Such a client cannot be sent a heartbeat,
 * and watches the socket's modification time instead. Also removes any mark of
 * places_mark_hung(), since the daemon is evidently running. */
void listener_beat(void);
/* Creates the socket again if a cleaner of /tmp has removed it. Returns false if that fails. */
bool listener_check(void);
void listener_close(void);

/* The protocol page gives other people's clients only the name of the host's socket. A daemon in
 * a job or a container links that name to its own socket, unless the host has a daemon.
 * libwarmjit does not follow the link. */
void listener_link_host_name(void);

#endif
