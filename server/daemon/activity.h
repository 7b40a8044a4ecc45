/* Whether anyone has had a use for the daemon lately, which puts off its exit for idleness. */
#ifndef SERVER_DAEMON_ACTIVITY_H
#define SERVER_DAEMON_ACTIVITY_H

#include <stdbool.h>

void activity_note(void);
/* Whether any has been noted since the last call. */
bool activity_take(void);

#endif
