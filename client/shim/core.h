/* The interface between the two halves of the shim.
 *
 * The stub is preloaded into every program, even in a container with an older glibc than the
 * build's. So the stub is small, and uses only functions that glibc 2.28 has (cmake/Shim.cmake).
 * The core does the work, is built like the rest of warmjit, and is loaded only by a program that
 * loads a compiler. If the core cannot be loaded, the stub passes every call to the real library.
 */
#ifndef CLIENT_SHIM_CORE_H
#define CLIENT_SHIM_CORE_H

#include <stddef.h>

#include "client/shim/call.h"

struct shim_core {
    /* Comes first in every release. warmjit may be upgraded after a program has loaded the stub,
     * and the stub does not use a core of another release. */
    const char *release;
    /* Whether the function `name` must be reached through a thunk. */
    bool (*is_intercepted)(const char *name);
    any_function *(*thunk_for)(any_function *real, const char *name);
    /* Returns an address in the library that created `handle`, or NULL for an unknown handle. */
    const void *(*creator_of)(const void *handle);
    /* Handles a call to an exported function. `call` needs a name, `real` and the arguments. */
    handler *handle;
    /* See sighted.h. */
    void (*sighted)(size_t row, const void *address);
    /* See client/program/serve.h. */
    void (*serve_program)(const char *executable, char **argv);
    void (*serve_hipcc)(const char *path, char **arguments);
};

EXPORT extern const struct shim_core warmjitCore;

#endif
