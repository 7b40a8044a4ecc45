/* A vendor describes one compiler's library to the shim. Each vendor is defined by a file in
 * compilers/, from a list of functions (function_list.h). */
#ifndef CLIENT_SHIM_VENDOR_H
#define CLIENT_SHIM_VENDOR_H

#include "client/shim/call.h"
#include "protocol/compiler.h"

struct tracked_handle;

struct vendor {
    const struct compiler *compiler;
    const char *prefix;                 /* of the names of the library's functions */
    const char *const *file_names;      /* prefixes of the library's file names */
    const struct intercept *intercepts; /* ends with a zeroed row */
    bool has_versioned_names;           /* C callers import NAME as __NAME_MAJOR_MINOR */
    int internal_error; /* the library's status for a failure that is not the caller's fault */
    /* Creating a program may load a companion, so the compiler's files are not known earlier. */
    bool loads_companion_late;
    bool log_size_counts_nul;
    /* A bit for each wj_output whose getter writes to the log if the output was not produced. */
    unsigned logs_absent_outputs;
    /* Optional: adds to a compile's request what the library would have found out for itself. */
    void (*complete_request)(struct tracked_handle *tracked, size_t option_count);
};

/* Weak, because a library need not have a vendor. */
#define X(NAME, name) \
    extern const struct vendor name##_vendor __attribute__((weak, visibility("hidden")));
LIBRARY_COMPILERS(X)
#undef X

#endif
