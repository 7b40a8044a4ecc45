/* The shim is the preloaded library that serves a program's own compiler calls from the daemon.
 * This header defines an intercepted call, which the rest of the shim passes around.
 *
 * The program always holds the real library's handles. The real library also creates and fills each
 * handle, so the library's own checks apply. Beside each handle, the shim records what went in.
 * Only the expensive call, which compiles or completes a link, goes to the daemon, and the getters
 * then answer from the daemon's result. Before any other call on such a handle is passed on, the
 * real library makes the expensive call after all. So a call that the shim does not know, or a
 * misuse, behaves just as it would without the shim.
 *
 * The shim is two libraries. The stub, in stub/, is what is preloaded. The stub loads the core,
 * which is the rest of this folder, when the program loads a compiler (see core.h). Calls
 * between the files go one way, down this list:
 *
 *     stub/                          catches calls by name, and lookups with dlsym()
 *     core.c                         the stub's way into the core
 *     thunks.c, vendors.c            calls through a pointer that came from dlsym()
 *     compilers/                     each library's functions
 *     compile.c, link.c, getters.c   the handlers that the libraries share
 *     service.c                      asks the daemon
 *     toolchain.c, mapped.c          name the compiler's files
 *     intercepts.c, tracked_handles.c, real_dlsym.c
 *
 * program.c and triton.c serve compilers that are not libraries. frameworks.c and pytorch.c take
 * part in turning off the frameworks' own caches. sighted.c acts when a compiler is loaded. */
#ifndef CLIENT_SHIM_CALL_H
#define CLIENT_SHIM_CALL_H

#include <stdbool.h>
#include <stdint.h>

/* Marks a symbol that is visible outside its library. */
#define EXPORT __attribute__((visibility("default")))

/* No function of the compilers' libraries takes more arguments than this, and each argument is an
 * integer or a pointer. So, on the ABIs that have GPUs, one type can stand for every function. */
enum { ARGUMENT_LIMIT = 8 };
typedef void *argument;
#define ANY_PARAMETERS \
    argument a, argument b, argument c, argument d, argument e, argument f, argument g, argument h
#define ANY_ARGUMENTS a, b, c, d, e, f, g, h
typedef intptr_t any_function(ANY_PARAMETERS);

struct intercepted_call {
    const char *name; /* as the program spelled the function */
    const struct vendor *vendor;
    const struct intercept *intercept;
    any_function *real; /* the real library's function */
    argument arguments[ARGUMENT_LIMIT];
};

/* Returns the status that the program is to see. */
typedef intptr_t handler(struct intercepted_call *call);

/* What a getter fetches is a wj_output, or a log. */
enum { ITEM_LOG = 100, ITEM_INFO_LOG };

/* How the shim treats one function of a library. */
struct intercept {
    const char *name;
    handler *handle;
    int item; /* for a getter, what the getter fetches */
};

/* Makes `call` in the real library. */
static inline intptr_t call_forward(const struct intercepted_call *call)
{
    const argument *x = call->arguments;
    return call->real(x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7]);
}

/* Reads an argument whose real type is int. The upper bits of such an argument are garbage. */
static inline int as_int(argument given)
{
    return (int)(intptr_t)given;
}

/* A status is an int too. */
static inline bool succeeded(intptr_t status)
{
    return (int)status == 0;
}

#endif
