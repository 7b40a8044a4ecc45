/* Parses a command's arguments with getopt_long(), going by the command's table of options. */
#ifndef CLIENT_CLI_ARGUMENTS_H
#define CLIENT_CLI_ARGUMENTS_H

#include <getopt.h>

#include "client/cli/command.h"

enum { ARGUMENT_REFUSED = -2, ARGUMENT_END = -1, ARGUMENT_OPERAND = 1 };

/* Parses the next argument, and returns one of:
 *
 *     an option's `id`   with the option's value in `optarg`
 *     ARGUMENT_OPERAND   with the operand in `optarg`
 *     ARGUMENT_END       with `optind` at whatever follows "--"
 *
 * For --help or a bad option, prints the help or the error and exits. If `arguments->error` is set,
 * nothing exits: the error is stored there, and the function returns ARGUMENT_REFUSED. */
int arguments_next(struct arguments *arguments);
/* Like arguments_next(), but treats any operand as an error. */
int arguments_next_option(struct arguments *arguments);

#endif
