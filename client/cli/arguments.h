/* Reads a command's arguments by its table of options. */
#ifndef CLIENT_CLI_ARGUMENTS_H
#define CLIENT_CLI_ARGUMENTS_H

#include <getopt.h>

#include "client/cli/command.h"

enum { ARGUMENT_REFUSED = -2, ARGUMENT_END = -1, ARGUMENT_OPERAND = 1 };

/* Returns an option's `id`, with `optarg` set; ARGUMENT_OPERAND, likewise; or ARGUMENT_END, with
 * `optind` at whatever follows "--". It answers --help, and refuses what is unknown, by exiting;
 * or with ARGUMENT_REFUSED, if there is an `error` to write. */
int arguments_next(struct arguments *arguments);
/* The same, for a command that takes no operands. */
int arguments_next_option(struct arguments *arguments);

#endif
