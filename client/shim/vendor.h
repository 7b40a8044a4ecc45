/* One compiler's library, as the shim intercepts it. Each has a file in compilers/, which lists its
 * functions as X(name, handler, item), and makes of that list its exports and its `struct vendor`.
 */
#ifndef CLIENT_SHIM_VENDOR_H
#define CLIENT_SHIM_VENDOR_H

#include "client/shim/shim.h"
#include "protocol/compiler.h"

struct vendor {
    const struct compiler *compiler;
    const char *prefix;                 /* of the names of its functions */
    const char *const *file_names;      /* how those start of the libraries that have them */
    const struct intercept *intercepts; /* ends with a zeroed one */
    bool has_versioned_names;           /* C callers import NAME as __NAME_MAJOR_MINOR */
    int internal_error;                 /* its status for a failure that is not the caller's */
    bool log_size_counts_nul;
    unsigned logs_absent_outputs; /* those for which its log changes, if it has not made them */
    /* Optional: adds to a compile's request what the library would learn for itself. */
    void (*complete_request)(struct tracked_handle *tracked, size_t option_count);
};

#define X(NAME, name) \
    extern const struct vendor name##_vendor __attribute__((weak, visibility("hidden")));
COMPILERS(X)
#undef X
/* NULL for a compiler that has no file here. */
extern const struct vendor *const vendors[COMPILER_COUNT];

/* ---- For the lists. ---- */

#define GETTERS(X, name, item) X(name##Size, handle_get_size, item) X(name, handle_get, item)

/* Those that NVRTC and hiprtc have alike. */
#define PROGRAM_FUNCTIONS(X, prefix)                        \
    X(prefix##CreateProgram, handle_create_program, 0)      \
    X(prefix##DestroyProgram, handle_destroy, 0)            \
    X(prefix##AddNameExpression, handle_name_expression, 0) \
    X(prefix##CompileProgram, handle_compile, 0)            \
    X(prefix##GetLoweredName, handle_lowered_name, 0)       \
    GETTERS(X, prefix##GetProgramLog, ITEM_LOG)

#define INTERCEPT(name, handler, item) {#name, handler, item},

/* Defines a function that a program binds to, since the shim comes first. */
#define EXPORT(name, handler, item)                                                   \
    __attribute__((visibility("default"))) any_function name;                         \
    intptr_t name(ANY_PARAMETERS)                                                     \
    {                                                                                 \
        return export_enter(#name, __builtin_return_address(0),                       \
                            (struct intercepted_call){.arguments = {ANY_ARGUMENTS}}); \
    }

intptr_t export_enter(const char *name, const void *caller, struct intercepted_call call);

#endif
