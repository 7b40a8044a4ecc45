/* The headers under include/warmjit/device, compiled in by cmake/Embed.cmake. */
#ifndef SERVER_BASE_BUILTIN_H
#define SERVER_BASE_BUILTIN_H

#include "common/span.h"

/* In a manifest, the headers lie below this. No such directory exists. */
#define BUILTIN_ROOT "/warmjit-builtin/"

struct builtin {
    const char *path; /* below include/, such as "warmjit/device/target.h" */
    struct span text; /* it is followed by a NUL */
};

/* Sorted by path. The last has none. */
extern const struct builtin builtins[];
/* A digest of them and of the source tools' own code. It is in the key of whatever uses a tool. */
extern const char builtins_id[];

#endif
