/* The preloaded library that serves a program's own compiler calls from the daemon.
 *
 * The program always holds the real library's handles, and creating and filling one is always done
 * by the real library, so its checks apply. Beside each handle the shim tracks what went into it.
 * Only the expensive call, compile or complete, is sent to the daemon, and the getters then answer
 * from the result. Any other call on such a handle first has the real library make the call that
 * was deferred, and is then passed on: so whatever the shim does not know, or is a misuse, behaves
 * just as it would without it. */
#ifndef CLIENT_SHIM_SHIM_H
#define CLIENT_SHIM_SHIM_H

#include <limits.h>
#include <sys/types.h>
#include <warmjit/warmjit.h>

#include "client/lib/request_log.h"
#include "common/buffer.h"

/* No function of these libraries takes more arguments, or any that is not an integer or a pointer.
 * So one type can stand for all of them, on the ABIs that have GPUs. */
enum { ARGUMENT_LIMIT = 8 };
typedef void *argument;
#define ANY_PARAMETERS \
    argument a, argument b, argument c, argument d, argument e, argument f, argument g, argument h
#define ANY_ARGUMENTS a, b, c, d, e, f, g, h
typedef intptr_t any_function(ANY_PARAMETERS);

struct intercepted_call {
    const char *name;
    const struct vendor *vendor;
    const struct intercept *intercept;
    any_function *real;
    argument arguments[ARGUMENT_LIMIT];
};

/* What a getter asks for: a wj_output, or one of these. */
enum { ITEM_LOG = 100, ITEM_INFO_LOG };

struct intercept {
    const char *name;
    intptr_t (*handle)(struct intercepted_call *call);
    int item;
};

static inline intptr_t call_forward(const struct intercepted_call *call)
{
    const argument *x = call->arguments;
    return call->real(x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7]);
}

/* Of an argument or a result that is an int, and whose upper bits mean nothing. */
static inline int as_int(argument given)
{
    return (int)(intptr_t)given;
}

static inline bool succeeded(intptr_t result)
{
    return (int)result == 0;
}

/* ---- intercepts.c: which function gets which treatment. ---- */

/* NULL for a name that is not one of these libraries', or that has no bearing on a handle. */
const struct intercept *intercept_named(const char *name, const struct vendor **vendor);
bool is_intercepted(const char *name);
/* Whether it is a function of this vendor's that bears on a handle, and is not exported here. */
bool intercept_is_unknown(const char *name, const struct vendor *vendor);

/* ---- dlsym.c and thunks.c: how calls arrive. ---- */

/* Both ask on the shim's behalf: glibc itself, or whichever dlsym() comes after the shim's. */
void *real_dlsym(void *handle, const char *name);
void *next_dlsym(void *handle, const char *name);
/* What `name` would mean to the code at `caller` if there were no shim; or NULL. */
any_function *real_function(const char *name, const void *caller);
bool is_in_shim(const void *address);
/* dlsym() for a name that intercept_named() knows. */
void *intercept_dlsym(void *handle, const char *name, const void *caller);

/* ---- tracked_handles.c ---- */

struct tracked_handle {
    struct tracked_handle *next;
    void *handle;
    const struct vendor *vendor;
    any_function *creator; /* which tells the library that it belongs to */
    wj_request *request;
    char *bypass_reason;       /* why the real library must do the work, if it must */
    struct buffer expressions; /* each name expression, and its NUL */
    bool finished;             /* the expensive call has been made */
    wj_result *result;         /* the daemon's; kept to the end, since the program points into it */
    bool deferred;             /* the real library has yet to do the work, for which these are: */
    struct intercepted_call deferred_call;
    char **options;
    struct logged_request logged;
};

/* Takes `request`. Returns NULL if memory has run out, which leaves the handle to the
 * real library. */
struct tracked_handle *tracked_add(void *handle, const struct intercepted_call *call,
                                   wj_request *request);
struct tracked_handle *tracked_find(const void *handle);
void tracked_remove(const void *handle);
/* Keeps the first reason. */
void tracked_bypass(struct tracked_handle *tracked, const char *reason);

/* ---- service.c ---- */

enum service { SERVED, NOT_SERVED, SERVICE_REFUSED /* under WARMJIT_STRICT */ };

/* Asks the daemon, and on success keeps `call` to be made later if need be. */
enum service service_request(struct tracked_handle *tracked, const struct intercepted_call *call);
/* What `call` returns after that: `status` if it was served, and else the real library's. */
intptr_t service_answer(const struct tracked_handle *tracked, enum service service,
                        const struct intercepted_call *call, int status);
/* Has the real library make the call that was deferred, if any, because of a call of this name. */
void service_run_deferred(struct tracked_handle *tracked, const char *name);

/* ---- What the vendors share, in getters.c, compile.c and link.c. ---- */

typedef intptr_t handler(struct intercepted_call *call);
handler handle_unknown, handle_destroy, handle_get_size, handle_get;
handler handle_create_program, handle_name_expression, handle_compile, handle_lowered_name;

/* Passes on a call that adds an input. Returns the handle if its request is to have it too. */
struct tracked_handle *link_add(struct intercepted_call *call, intptr_t *status);
void link_add_file(struct tracked_handle *tracked, const char *path);

#endif
