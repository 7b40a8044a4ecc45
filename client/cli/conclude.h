/* The end of `compile`, `link` and the views: the log, the output file, the JSON and the exit
 * status. */
#ifndef CLIENT_CLI_CONCLUDE_H
#define CLIENT_CLI_CONCLUDE_H

#include "client/cli/invocation.h"

/* Frees `result`. With none, it reports `error`. */
int conclude(const struct invocation *call, wj_result *result, struct error *error);

#endif
