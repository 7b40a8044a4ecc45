/* `warmjit /PATH/PROGRAM ...`, for a compiler that has a descriptor. The command only finds the
 * compiler and starts it with the shim preloaded; client/shim/program.c does the rest. So the file
 * that is found may be the real compiler, or a script or ccache that stands in front of it. */
#ifndef CLIENT_CLI_PROGRAM_H
#define CLIENT_CLI_PROGRAM_H

#include <limits.h>

#include "common/error.h"
#include "protocol/program.h"

/* Writes to `path` the executable that a command's first `word` means. The compiler's bare name,
 * such as "nvcc", means the compiler's WARMJIT_ setting, or else a file on PATH or in a toolkit. */
bool program_locate(const struct program *program, const char *word, char path[PATH_MAX],
                    struct error *error);
/* Replaces this process with the command `argv`, whose first word program_locate() resolves.
 * Returns an exit status only if that fails. */
int program_run(const struct program *program, char **argv);

#endif
