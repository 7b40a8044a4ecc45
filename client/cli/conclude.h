/* The last step of `compile`, `link`, `expand` and `wrap`: prints the log, writes the output file
 * or the JSON, and chooses the exit status. */
#ifndef CLIENT_CLI_CONCLUDE_H
#define CLIENT_CLI_CONCLUDE_H

#include "client/cli/invocation.h"

/* Reports and frees `result`, or reports `error` if `result` is NULL. Returns the exit status. */
int conclude(const struct invocation *call, wj_result *result, struct error *error);

#endif
