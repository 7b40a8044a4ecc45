/* Runs `compile`, `link`, `expand` or `wrap` from start to finish: parses the arguments, builds the
 * request with `make`, sends the request, and prints the result with any hints. Both functions
 * return the exit status. */
#ifndef CLIENT_CLI_EXECUTE_H
#define CLIENT_CLI_EXECUTE_H

#include "client/cli/invocation.h"

int execute_request(struct arguments *arguments, request_maker *make);
/* For a command that prints a source view. `view` is the default, which an option may change. */
int execute_view(struct arguments *arguments, request_maker *make, wj_view view);

#endif
