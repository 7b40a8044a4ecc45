/* Reading from LLVM bitcode which AMD target it was compiled for, without LLVM. */
#ifndef SERVER_WORKER_COMPILERS_BITCODE_H
#define SERVER_WORKER_COMPILERS_BITCODE_H

#include "common/span.h"

/* Returns a target, such as "gfx942" or "gfx90a:xnack+", that some of the bitcode was compiled for
 * and that `target` cannot run; or NULL. Bitcode that names no processor suits any. The caller
 * frees it. */
char *bitcode_other_target(struct span bitcode, struct span target);

#endif
