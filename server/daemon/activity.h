/* Whether anyone has had a use for the daemon lately, which puts off its exit for idleness. */
#ifndef SERVER_DAEMON_ACTIVITY_H
#define SERVER_DAEMON_ACTIVITY_H

#include <stdbool.h>

void activity_note(void);
/* Whether any has been noted since the last call. */
bool activity_take(void);

/* Around a long piece of work on the store, which a stop waits for as well. */
void activity_begin(void);
void activity_end(void);
bool activity_is_under_way(void);

#endif
