/* Headers that warmjit hands to a compiler in memory. */
#ifndef SERVER_WORKER_TOOLS_DEVICE_HEADERS_H
#define SERVER_WORKER_TOOLS_DEVICE_HEADERS_H

#include "server/worker/tools/tool_run.h"

/* For a compile that has failed: if it lacked a <warmjit/device/...>, adds them and
 * returns true. */
bool device_headers_rescue(struct tool_run *run, const struct result *result);

#endif
