/* `warmjit run --summary`. */
#ifndef CLIENT_CLI_SUMMARY_H
#define CLIENT_CLI_SUMMARY_H

#include "common/span.h"

/* Adds up the lines of a tally (see tally.h), on standard error. */
void summary_print(struct span tally);

#endif
