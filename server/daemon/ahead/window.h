/* How far a forecast may run ahead of its program. The window opens as predictions come true, and
 * every compile that the program does not ask for keeps a part of the window shut. So a program
 * that goes its own way from the start wastes a compile for each slot, and no program wastes more
 * than WINDOW_PER_SLOT for each slot and one for each FORGIVEN_EVERY right predictions. */
#ifndef SERVER_DAEMON_AHEAD_WINDOW_H
#define SERVER_DAEMON_AHEAD_WINDOW_H

#include "common/base.h"

enum { WINDOW_PER_SLOT = 8, FORGIVEN_EVERY = 16 };

struct window {
    size_t slots;
    size_t right;     /* predictions that the program has then asked for */
    size_t unasked;   /* compiles that have been queued or made, and that it has not asked for */
    size_t strangers; /* the program's latest requests, in a row, that the history lacks */
};

/* Whether the program has gone another way, so that nothing is to be predicted for now. */
bool window_is_shut(const struct window *window);
/* Whether another compile may be queued. */
bool window_has_room(const struct window *window);
/* Returns how many requests past the program's latest may be looked up. `leased` of them are being
 * compiled by other nodes. */
size_t window_horizon(const struct window *window, size_t leased);

#endif
