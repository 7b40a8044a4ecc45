/* `warmjit stats --prometheus`: the cache's counters, in the text format of Prometheus. */
#ifndef CLIENT_CLI_CACHE_PROMETHEUS_H
#define CLIENT_CLI_CACHE_PROMETHEUS_H

#include "protocol/wire.h"

/* Prints each counter in `stats`, the daemon's reply, as a metric. The labels give the user and the
 * `cache` directory. */
void prometheus_print(wire_value stats, const char *cache);

#endif
