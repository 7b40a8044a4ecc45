/* Preprocesses a request for hiprtc with hiprtc's own Clang. */
#ifndef SERVER_WORKER_TOOLS_PREPROCESS_HIPRTC_H
#define SERVER_WORKER_TOOLS_PREPROCESS_HIPRTC_H

#include "server/worker/tools/tool_run.h"

/* Leaves the preprocessed text in the OUTPUT_TEXT of `result`. Fails as a back end's compile()
 * does. */
bool preprocess_with_hiprtc(const struct tool_run *run, const struct request *request,
                            struct result *result, struct error *error);

#endif
