/* Makes <warmjit/device/...> reachable without an -I, by adding those headers to the request's
 * in-memory headers.
 *
 * A request that has no use for the headers must reach the compiler unchanged. So
 * device_headers_apply() adds them only if the request's own text names such a header in angle
 * brackets, or if a tool or a view is in use. If only a header on disk includes a device header,
 * the first compile fails, and device_headers_rescue() prepares a second compile. */
#ifndef SERVER_WORKER_TOOLS_DEVICE_HEADERS_H
#define SERVER_WORKER_TOOLS_DEVICE_HEADERS_H

#include "server/worker/tools/tool_run.h"

/* If `result` shows that the compile failed for want of a <warmjit/device/...>, adds the device
 * headers to `run->request` and returns true. The caller then compiles again. */
bool device_headers_rescue(struct tool_run *run, const struct result *result);

#endif
