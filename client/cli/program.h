/* `warmjit /PATH/PROGRAM ...`, for a compiler that has a descriptor. If the file that is found is
 * the real compiler, client/program/serve.c serves the command in this process. Otherwise the file,
 * which may be a script or ccache in front of the compiler, is started with the shim preloaded. */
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
