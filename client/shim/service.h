/* Sends a handle's expensive call, the compile or the link, to the daemon. */
#ifndef CLIENT_SHIM_SERVICE_H
#define CLIENT_SHIM_SERVICE_H

#include "client/shim/tracked_handles.h"

enum service {
    SERVED,          /* the handle has the daemon's result */
    NOT_SERVED,      /* the real library must do the work */
    SERVICE_REFUSED, /* the daemon has failed under WARMJIT_STRICT, so the call must fail */
};

/* Sends the handle's request to the daemon. Keeps a copy of `call`, in case the real library has to
 * do the work later. */
enum service service_request(struct tracked_handle *tracked, const struct intercepted_call *call);
/* Finishes `call` after service_request(), and returns the status for the program: `status` if the
 * call was served, and otherwise the real library's status or an internal error. */
intptr_t service_answer(const struct tracked_handle *tracked, enum service service,
                        const struct intercepted_call *call, int status);
/* Has the real library make `call`, a compile of a handle that the shim does not track, and counts
 * a bypass. Returns the library's status. */
intptr_t service_bypass_untracked(const struct intercepted_call *call);
/* Has the real library run the handle's deferred call, if there is any. `name` is the function that
 * made this necessary, and goes into the reason for the bypass. */
void service_run_deferred(struct tracked_handle *tracked, const char *name);

#endif
