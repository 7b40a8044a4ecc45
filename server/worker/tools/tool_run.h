/* The state of a request on its way through the source tools, and the entry point of each tool.
 * Like all code in a job, the tools free no memory. */
#ifndef SERVER_WORKER_TOOLS_TOOL_RUN_H
#define SERVER_WORKER_TOOLS_TOOL_RUN_H

#include "server/worker/compilers/backend.h"

/* What the tools need to know about the worker. */
struct tool_host {
    const struct backend *backend;
    const char *compiler_title;
    const char *scratch; /* an untraced directory that lasts as long as the warm parent */
    uint64_t memory;     /* a job's memory limit, or 0 */
    bool traced;         /* false in a client's own worker, which stores nothing */
};

/* The status that NVRTC and hiprtc both return for a fault in the source, and for a bad option. */
enum { STATUS_COMPILATION = 6, STATUS_INVALID_OPTION = 5 };

struct tool_run {
    const struct tool_host *host;
    const struct compile_plan *plan; /* holds the request as the caller sent it */
    struct request request;          /* a copy of that request, which each tool changes */
    struct buffer log;               /* the tools' diagnostics, which go before the compiler's */
    enum verdict verdict;            /* set by a tool that finds a fault; no later step then runs */
};

/* Applies a tool to `run->request`. Fails only as a back end's compile() does: a fault in the
 * source is not a failure, but sets `run->verdict`. */
typedef bool tool_step(struct tool_run *run, struct error *error);

/* --std-headers, --hipify and --wrap. Each runs only if the request asks for it, and in this
 * order. */
tool_step std_headers_apply, hipify_apply, wrap_apply;
/* Runs for every request, and makes <warmjit/device/...> reachable. */
tool_step device_headers_apply;
/* Runs for the views that preprocess, and replaces the source with the text of the view. */
tool_step expand_apply;
/* Runs after every compile, with or without tools. If --std-headers, --hipify or a toolkit
 * header would have helped, says so in the result's message. Also fails a compile that uses a
 * part of the standard library that only the host has. */
void std_headers_review(struct tool_run *run, struct result *result);

#endif
