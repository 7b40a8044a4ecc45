/* `warmjit stats --prometheus`. */
#ifndef CLIENT_CLI_PROMETHEUS_H
#define CLIENT_CLI_PROMETHEUS_H

#include "protocol/wire.h"

/* Prints the counters in the text format, labelled with the user and the cache directory. */
void prometheus_print(wire_value stats, const char *cache);

#endif
