/* Macros for the headers in compilers/. Each header lists a library's functions as
 * X(name, handler, item). The stub expands the list to export the functions, and the core expands
 * the list with INTERCEPT to fill the vendor's table. */
#ifndef CLIENT_SHIM_FUNCTION_LIST_H
#define CLIENT_SHIM_FUNCTION_LIST_H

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

#endif
