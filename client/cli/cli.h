/* The commands of `warmjit`, and what they share. */
#ifndef CLIENT_CLI_CLI_H
#define CLIENT_CLI_CLI_H

#include "client/cli/options.h"
#include "common/error.h"

enum exit_status { EXIT_DONE = 0, EXIT_SOURCE = 1, EXIT_USAGE = 2, EXIT_SERVICE = 3 };

extern const struct command command_compile, command_link, command_run, command_env, command_start,
    command_stop, command_status, command_stats, command_ls, command_explain, command_gc,
    command_clear, command_verify, command_doctor, command_warm, command_export, command_import,
    command_expand, command_wrap, command_hipify, command_completion;
/* All of them, in the order of `warmjit --help`, and then NULL. */
extern const struct command *const commands[];

/* Print one line to standard error, and return the exit status that goes with it. */
int complain(enum exit_status status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
int complain_of(const struct error *error);

#endif
