/* The source tools, which turn a request into the one that the back end is to see.
 *
 * They run inside the job's trace, so whatever they read or miss joins the manifest. */
#ifndef SERVER_WORKER_TOOLS_TOOLS_H
#define SERVER_WORKER_TOOLS_TOOLS_H

#include "server/worker/tools/tool_run.h"

/* Applies the tools and the view that the plan's request asks for. Both fail only as a back end's
 * compile() does. */
bool tools_begin(struct tool_run *run, const struct tool_host *host,
                 const struct compile_plan *plan, struct error *error);
/* Whether the run's request is now to be compiled. */
bool tools_need_compile(const struct tool_run *run);
/* Takes the result of that, if there was one, and makes it the caller's. */
bool tools_end(struct tool_run *run, struct result *result, struct error *error);

#endif
