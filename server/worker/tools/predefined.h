/* Finds out which macros NVRTC predefines, so that the host's cpp can be given the same macros.
 *
 * The values depend on the release, the target and the options. So predefined.c lists only the
 * names, and compiles a probe that makes NVRTC print each value. A test compares the list with
 * every name that NVRTC's libraries hold. */
#ifndef SERVER_WORKER_TOOLS_PREDEFINED_H
#define SERVER_WORKER_TOOLS_PREDEFINED_H

#include "server/worker/tools/tool_run.h"
#include "server/worker/trace/program/process_group.h"

/* Appends to `arguments` a -D option for each macro that NVRTC predefines under the options of
 * `request`. If NVRTC refuses the options, stores NVRTC's answer in `result` instead, and still
 * returns true. */
bool predefined_ask(const struct tool_run *run, const struct request *request,
                    struct string_list *arguments, struct result *result, struct error *error);

#endif
