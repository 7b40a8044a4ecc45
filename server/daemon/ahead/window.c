#include "server/daemon/ahead/window.h"

#include <sys/param.h>

enum {
    /* A program that has kept to its history may add this many requests in a row. */
    STRANGER_LIMIT = 2,
    /* A lookup costs little, so lookups go further than compiles. */
    SHORTEST_HORIZON = 32,
    LONGEST_HORIZON = 1024,
};

bool window_is_shut(const struct window *window)
{
    return window->strangers > MIN(window->right, STRANGER_LIMIT);
}

bool window_has_room(const struct window *window)
{
    size_t earned = window->slots + 2 * window->right;
    size_t most = WINDOW_PER_SLOT * window->slots + window->right / FORGIVEN_EVERY;
    return window->unasked < MIN(earned, most);
}

size_t window_horizon(const struct window *window, size_t leased)
{
    return MIN(SHORTEST_HORIZON + 2 * (window->slots + window->right + leased), LONGEST_HORIZON);
}
