/* The source tools, which turn a request into the one that the back end is to see.
 *
 * They run inside the job's trace, so whatever they read or miss joins the manifest. */
#ifndef SERVER_WORKER_TOOLS_TOOLS_H
#define SERVER_WORKER_TOOLS_TOOLS_H

#include "server/worker/tools/tool_run.h"

/* Does what a back end's compile() does, with the tools and the view that the request asks for. */
bool tools_compile(const struct tool_host *host, const struct compile_plan *plan,
                   struct result *result, struct error *error);

#endif
