/* The source tools (--std-headers, --hipify and --wrap) and the source views. A job calls
 * tools_begin(), compiles the changed request if tools_need_compile() says so, and then calls
 * tools_end().
 *
 * The tools run inside the job's trace, so every file that a tool reads or misses enters the
 * manifest. tools_begin() and tools_end() fail only as a back end's compile() does. */
#ifndef SERVER_WORKER_TOOLS_TOOLS_H
#define SERVER_WORKER_TOOLS_TOOLS_H

#include "server/worker/tools/tool_run.h"

/* Fills in `run`, and applies the tools and the view that the plan's request asks for. `host`
 * and `plan` must outlast `run`. */
bool tools_begin(struct tool_run *run, const struct tool_host *host,
                 const struct compile_plan *plan, struct error *error);
/* Returns whether `run->request` is now to be compiled. It is not if a tool has found a fault,
 * or if the caller wants a view. */
bool tools_need_compile(const struct tool_run *run);
/* Turns `result` into the caller's result, by adding the tools' log, verdict and hints, or the
 * view's text. On entry, `result` holds the compile's result, if there was a compile. */
bool tools_end(struct tool_run *run, struct result *result, struct error *error);

#endif
