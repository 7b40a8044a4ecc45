/* Reads WARMJIT_SKIP, the list of compilers that the shim leaves alone. */
#ifndef COMMON_SKIP_H
#define COMMON_SKIP_H

#include "common/error.h"

/* Returns whether the list has the compiler called `name`. */
bool skip_includes(const char *name);

/* Fails if the list has a word that is no compiler's name. */
bool skip_check(struct error *error);

#endif
