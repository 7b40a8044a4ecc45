/* Reads from LLVM bitcode which AMD GPU the bitcode was compiled for, without using LLVM. */
#ifndef SERVER_WORKER_COMPILERS_BITCODE_H
#define SERVER_WORKER_COMPILERS_BITCODE_H

#include "common/span.h"

/* Checks that all of `bitcode` can run on `target`, and returns NULL if so. Otherwise returns a
 * target that part of the bitcode needs, such as "gfx942" or "gfx90a:xnack+", which the caller
 * frees. Bitcode that names no processor suits every target. */
char *bitcode_other_target(struct span bitcode, struct span target);

#endif
