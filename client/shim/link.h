/* Adds inputs to a link. Each input goes to the real library as well as into the request, because
 * the library checks an input as it is added. Only the link's last step, which does the optimising,
 * is left to the daemon. */
#ifndef CLIENT_SHIM_LINK_H
#define CLIENT_SHIM_LINK_H

#include "client/shim/tracked_handles.h"

/* Passes `call`, which adds an input, to the real library, and sets `status`. Returns the tracked
 * handle if the input must also go into the handle's request, and otherwise NULL. */
struct tracked_handle *link_add(struct intercepted_call *call, intptr_t *status);
/* Copies the file at `path` into the request now, since the file may be gone before the link. */
void link_add_file(struct tracked_handle *tracked, const char *path);

#endif
