/* The built-in headers: the files under include/warmjit/device, which cmake/Embed.cmake compiles
 * into the server. */
#ifndef SERVER_BASE_BUILTIN_H
#define SERVER_BASE_BUILTIN_H

#include "common/span.h"

/* A manifest names a built-in header by a path below this directory, which does not really
 * exist. */
#define BUILTIN_ROOT "/warmjit-builtin/"

struct builtin {
    const char *path; /* below include/, such as "warmjit/device/target.h" */
    struct span text; /* followed by a NUL */
};

/* Sorted by path, and ended by an item whose path is NULL. */
extern const struct builtin builtins[];
/* A digest of the built-in headers and of the source tools' own code. The digest is part of the key
 * of every request that uses a source tool. */
extern const char builtins_id[];

#endif
