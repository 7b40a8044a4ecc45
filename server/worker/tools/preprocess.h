/* Runs a real preprocessor on a request: hiprtc's own, or for NVRTC, which has none that can be
 * called, the host's cpp with NVRTC's macros. */
#ifndef SERVER_WORKER_TOOLS_PREPROCESS_H
#define SERVER_WORKER_TOOLS_PREPROCESS_H

#include "rewrite/linemarks.h"
#include "server/worker/tools/tool_run.h"

/* `request` is the run's own, or a variation of it. The transcript names files as the caller
 * would. A fault in the source goes into the run's verdict and log. */
bool preprocess(struct tool_run *run, const struct request *request, struct transcript *transcript,
                struct error *error);
/* The same for host code, whose <headers> a run-time compiler lacks. Those that are not found count
 * as empty. */
bool preprocess_host_code(struct tool_run *run, const struct request *request,
                          struct transcript *transcript, struct error *error);
/* Given such a transcript's context, the text of a header that it has entered. */
struct span preprocess_header_text(const void *context, struct span path);

/* The request's name, or what the compiler calls a program that has none. */
struct span program_name(const struct request *request);

/* ---- Between the parts of the preprocessor step. ---- */

/* Leaves the transcript in OUTPUT_TEXT, and is otherwise like a back end's compile(). */
bool preprocess_with_cpp(const struct tool_run *run, const struct request *request,
                         struct result *result, struct error *error);

/* An option of NVRTC's that bears on preprocessing, as cpp spells it. */
struct cpp_option {
    const char *flag; /* "-I", "-D", "-U" or "-include"; NULL for any other option */
    struct span value;
};

/* Reads the option at `*index`, and moves past it and its value. */
struct cpp_option cpp_option_next(struct spans options, size_t *index);

/* Asks NVRTC what it predefines under the request's options. Appends cpp's options for that to
 * `arguments`, an array of strings; or, if NVRTC refuses the request, leaves why in `result`. */
bool predefined_ask(const struct tool_run *run, const struct request *request,
                    struct buffer *arguments, struct result *result, struct error *error);

#endif
