/* Finding a compiler's library, for a caller that names none. docs/reference/settings.md gives the
 * order. */
#ifndef CLIENT_LIB_FIND_LIBRARY_H
#define CLIENT_LIB_FIND_LIBRARY_H

#include <limits.h>

#include "protocol/compiler.h"

/* The last answer, good while the variables that led to it stay as they are. Zeroed, it
 * is empty. */
struct found_library {
    uint64_t variables;
    char path[PATH_MAX];
};

/* Leaves an absolute path in `found`. `chosen`, if given, takes the place of the compiler's
 * setting: it is the library, or a directory that holds it. */
bool find_library(const struct compiler *compiler, const char *chosen, struct found_library *found,
                  struct error *error);

#endif
