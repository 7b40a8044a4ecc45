/* The text of --help, laid out from the table of commands and each command's table of options.
 * man/assemble.sh puts it in warmjit(1), and relies on the indentation. */
#ifndef CLIENT_CLI_HELP_H
#define CLIENT_CLI_HELP_H

#include <stdio.h>

#include "client/cli/command.h"

void help_print_overview(FILE *stream);
/* Prints to standard output. */
void help_print_command(const struct command *command);

#endif
