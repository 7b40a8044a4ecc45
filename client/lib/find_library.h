/* Finds the shared library of a compiler such as NVRTC. docs/reference/settings.md gives the order
 * of the search. */
#ifndef CLIENT_LIB_FIND_LIBRARY_H
#define CLIENT_LIB_FIND_LIBRARY_H

#include <limits.h>

#include "protocol/compiler.h"

/* The result of the last search, which is reused while the variables that guided the search stay
 * the same. Zero the struct before first use. */
struct found_library {
    uint64_t variables; /* a hash of the variables; 0 if `path` is not to be reused */
    char path[PATH_MAX];
};

/* Sets `found->path` to the absolute path of the compiler's library. `chosen`, if not NULL,
 * overrides the compiler's setting (such as WARMJIT_NVRTC), and names the library or a directory
 * that holds the library. Fails with ERROR_TOOLCHAIN. */
bool find_library(const struct compiler *compiler, const char *chosen, struct found_library *found,
                  struct error *error);

#endif
