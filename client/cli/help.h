/* Lays out the text of --help from the table of commands and each command's table of options.
 * man/assemble.sh copies the text into warmjit(1), and relies on the indentation. */
#ifndef CLIENT_CLI_HELP_H
#define CLIENT_CLI_HELP_H

#include <stdio.h>

#include "client/cli/command.h"

/* Prints the usage line and a summary of each command in `list`, which ends with NULL. */
void help_print_overview(FILE *stream, const struct command *const *list);
/* Prints the command's usage, description and options to standard output. */
void help_print_command(const struct command *command);

#endif
