/* The whole of `compile`, `link` or a view. Both read the arguments, make and run the request, and
 * report. They return the exit status. */
#ifndef CLIENT_CLI_EXECUTE_H
#define CLIENT_CLI_EXECUTE_H

#include "client/cli/invocation.h"

int execute_request(struct arguments *arguments, request_maker *make);
/* `view` is the one to print if no option names another. */
int execute_view(struct arguments *arguments, request_maker *make, wj_view view);

#endif
