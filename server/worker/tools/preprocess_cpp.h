/* Preprocesses a request for NVRTC, which has no preprocessor that can be called, with the host's
 * cpp. cpp gets NVRTC's macros (predefined.h) and finds the headers that NVRTC would find
 * (cpp_files.h). In the daemon's workers cpp runs under the tracer, so the manifest has every file
 * that cpp and its children read, miss or execute. */
#ifndef SERVER_WORKER_TOOLS_PREPROCESS_CPP_H
#define SERVER_WORKER_TOOLS_PREPROCESS_CPP_H

#include "server/worker/tools/tool_run.h"

/* Leaves the preprocessed text in the OUTPUT_TEXT of `result`. An error in the source is a result,
 * and not a failure; see compile() in compilers/backend.h. */
bool preprocess_with_cpp(const struct tool_run *run, const struct request *request,
                         struct result *result, struct error *error);

#endif
