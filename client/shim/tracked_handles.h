/* What the shim records beside each program or link handle of a real library. The table of handles
 * is safe to use from any thread. As in the real libraries, a handle is for one thread at a time.
 */
#ifndef CLIENT_SHIM_TRACKED_HANDLES_H
#define CLIENT_SHIM_TRACKED_HANDLES_H

#include <warmjit/warmjit.h>

#include "client/lib/request_log.h"
#include "client/shim/call.h"
#include "common/buffer.h"

struct tracked_handle {
    struct tracked_handle *next;
    void *handle;
    const struct vendor *vendor;
    any_function *creator; /* the function that created the handle, which identifies the library */
    wj_request *request;
    char *bypass_reason;       /* why the real library must do the work, or NULL */
    struct buffer expressions; /* the name expressions, each followed by a NUL */
    bool finished;             /* the program has called compile or complete */
    wj_result *result; /* from the daemon; kept to the end, because the program points into it */
    /* The daemon has answered, so the real library has not run `deferred_call`. */
    bool deferred;
    struct intercepted_call deferred_call;
    char **options; /* a copy of the compile's options, for `deferred_call` */
    struct logged_request logged;
};

/* Starts to track `handle`, which `call` has created, and takes ownership of `request`. Returns
 * NULL if memory has run out; the real library then serves the handle alone. */
struct tracked_handle *tracked_add(void *handle, const struct intercepted_call *call,
                                   wj_request *request);
/* Returns NULL for a handle that is not tracked. */
struct tracked_handle *tracked_find(const void *handle);
/* Frees the record of `handle`, if there is any. */
void tracked_remove(const void *handle);
/* Leaves the handle's work to the real library. Only the first reason is kept. */
void tracked_bypass(struct tracked_handle *tracked, const char *reason);

#endif
