/* The commands of `warmjit`, and what they share. */
#ifndef CLIENT_CLI_CLI_H
#define CLIENT_CLI_CLI_H

#include <getopt.h>

#include "common/error.h"

enum exit_status { EXIT_DONE = 0, EXIT_SOURCE = 1, EXIT_USAGE = 2, EXIT_SERVICE = 3 };

/* Reads a command's own arguments, one at a time. */
struct arguments {
    const struct command *command;
    int count;
    char **items;
    struct error *refusal; /* if set, what is wrong is written here, and nothing exits */
};

struct command {
    const char *name;
    const char *summary;
    const char *help;          /* its first line is the synopsis */
    const char *short_options; /* as for getopt() */
    const struct option *options;
    int (*run)(struct arguments *arguments);
};

extern const struct command command_compile, command_link, command_run, command_env, command_start,
    command_stop, command_status, command_stats, command_ls, command_explain, command_gc,
    command_clear, command_verify, command_doctor, command_warm, command_export, command_import,
    command_expand, command_wrap, command_hipify, command_completion;
/* All of them, in the order of `warmjit --help`, and then NULL. */
extern const struct command *const commands[];

enum { ARGUMENT_REFUSED = -2, ARGUMENT_END = -1, ARGUMENT_OPERAND = 1 };

/* Returns an option's `val`, with `optarg` set; ARGUMENT_OPERAND, likewise; or ARGUMENT_END, with
 * `optind` at whatever follows "--". It answers --help, and refuses what is unknown, by exiting;
 * or with ARGUMENT_REFUSED, if there is a `refusal` to write. */
int arguments_next(struct arguments *arguments);
/* The same, for a command that takes no operands. */
int arguments_next_option(struct arguments *arguments);

/* Print one line to standard error, and return the exit status that goes with it. */
int complain(enum exit_status status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
int complain_of(const struct error *error);

#endif
