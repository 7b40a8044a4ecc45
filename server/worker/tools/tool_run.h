/* One request on its way through the source tools. As everywhere in a job, nothing is freed. */
#ifndef SERVER_WORKER_TOOLS_TOOL_RUN_H
#define SERVER_WORKER_TOOLS_TOOL_RUN_H

#include "server/worker/compilers/backend.h"

/* The worker, as far as the tools need to know it. */
struct tool_host {
    const struct backend *backend;
    const char *compiler_title;
    const char *scratch; /* a directory that lasts as long as the warm parent, and is not traced */
    uint64_t memory;     /* a job's limit, or 0 */
    bool traced;
};

/* What NVRTC and hiprtc both return for a fault in the source, and for one in an option. */
enum { STATUS_COMPILATION = 6, STATUS_INVALID_OPTION = 5 };

struct tool_run {
    const struct tool_host *host;
    const struct compile_plan *plan; /* with the caller's own request */
    struct request request;          /* a copy, which each tool changes */
    struct buffer log;               /* the tools' diagnostics, which go before the compiler's */
    enum verdict verdict; /* a tool that finds a fault sets this, and nothing more runs */
};

/* Fails only as a back end's compile() does. A fault in the source is a verdict. */
typedef bool tool_step(struct tool_run *run, struct error *error);

/* In this order, each if the request asks for it. */
tool_step std_headers_apply, hipify_apply, wrap_apply;
/* For every request: makes <warmjit/device/...> reachable. */
tool_step device_headers_apply;
/* For the views that preprocess: replaces the source with what is to be shown. */
tool_step expand_apply;
/* After every compile, whichever tools it has used: names the flag if it would have helped. */
void std_headers_review(struct tool_run *run, struct result *result);

#endif
