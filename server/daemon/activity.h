/* Whether any client has used the daemon lately, which puts off the daemon's exit for idleness. */
#ifndef SERVER_DAEMON_ACTIVITY_H
#define SERVER_DAEMON_ACTIVITY_H

#include <stdbool.h>

/* Notes that a client has used the daemon just now. */
void activity_note(void);
/* Whether activity_note() has been called since the last call of this function. */
bool activity_take(void);

/* Call these around a long piece of work on the store. A daemon that is stopping waits for it. */
void activity_begin(void);
void activity_end(void);
bool activity_is_under_way(void);

#endif
