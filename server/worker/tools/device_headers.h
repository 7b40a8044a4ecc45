/* Headers that warmjit hands to a compiler in memory. */
#ifndef SERVER_WORKER_TOOLS_DEVICE_HEADERS_H
#define SERVER_WORKER_TOOLS_DEVICE_HEADERS_H

#include "server/worker/tools/tool_run.h"

/* Appends to a copy of the list, whose array may be the caller's. */
void spans_add(struct spans *list, struct span item);
bool spans_have(struct spans list, struct span item);

/* Adds an in-memory header, unless the request has one of that name in memory or on its include
 * path. Returns whether it did. */
bool header_offer(struct request *request, struct span name, struct span text);

/* For a compile that has failed: if it lacked a <warmjit/device/...>, adds them and
 * returns true. */
bool device_headers_rescue(struct tool_run *run, const struct result *result);

#endif
