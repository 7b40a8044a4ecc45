/* Runs a real preprocessor on a request: hiprtc's own (preprocess_hiprtc.h), or for NVRTC the
 * host's cpp (preprocess_cpp.h). The result is a transcript: the preprocessed text with its line
 * markers, in which files have the names that the caller would give them. */
#ifndef SERVER_WORKER_TOOLS_PREPROCESS_H
#define SERVER_WORKER_TOOLS_PREPROCESS_H

#include "rewrite/linemarks.h"
#include "server/worker/tools/tool_run.h"

/* Preprocesses `request`, which is the run's request or a variation of it, into `transcript`. A
 * fault in the source is not a failure: it sets the run's verdict and goes into the run's log. */
bool preprocess(struct tool_run *run, const struct request *request, struct transcript *transcript,
                struct error *error);
/* As preprocess(), for host code, which includes <headers> that a run-time compiler lacks. Each
 * <header> that is not found counts as empty. */
bool preprocess_host_code(struct tool_run *run, const struct request *request,
                          struct transcript *transcript, struct error *error);

#endif
