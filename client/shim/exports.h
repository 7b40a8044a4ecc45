/* Macros for the files in compilers/. Each file defines THIS_VENDOR as the name of its vendor, and
 * lists the library's functions as X(name, handler, item). The file expands that list twice: with
 * EXPORT to define the functions, and with INTERCEPT to fill the vendor's table. */
#ifndef CLIENT_SHIM_EXPORTS_H
#define CLIENT_SHIM_EXPORTS_H

#include <warmjit/warmjit.h>

#include "client/shim/compile.h"
#include "client/shim/getters.h"
#include "client/shim/vendor.h"

/* The rows for a pair of functions that fetch an item's size and the item's bytes. */
#define GETTERS(X, name, item) X(name##Size, handle_get_size, item) X(name, handle_get, item)

/* The rows for the functions that NVRTC and hiprtc have in common. */
#define PROGRAM_FUNCTIONS(X, prefix)                        \
    X(prefix##CreateProgram, handle_create_program, 0)      \
    X(prefix##DestroyProgram, handle_destroy, 0)            \
    X(prefix##AddNameExpression, handle_name_expression, 0) \
    X(prefix##CompileProgram, handle_compile, 0)            \
    X(prefix##GetLoweredName, handle_lowered_name, 0)       \
    GETTERS(X, prefix##GetProgramLog, ITEM_LOG)

#define INTERCEPT(name, handler, item) {#name, handler, item},

/* Defines a function of the library's name. The program binds to this function and not to the real
 * library's, because the shim is loaded first. */
#define EXPORT(function, handler, item)                                               \
    __attribute__((visibility("default"))) any_function function;                     \
    intptr_t function(ANY_PARAMETERS)                                                 \
    {                                                                                 \
        return export_enter(&THIS_VENDOR, #function, __builtin_return_address(0),     \
                            (struct intercepted_call){.arguments = {ANY_ARGUMENTS}}); \
    }

/* Handles a call to the exported function `name` from the code at `caller`. `call` needs only its
 * arguments. */
intptr_t export_enter(const struct vendor *vendor, const char *name, const void *caller,
                      struct intercepted_call call);

#endif
