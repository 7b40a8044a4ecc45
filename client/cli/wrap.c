/* `warmjit wrap`: prints a source with a generated kernel for each marked device function. The
 * command sends a compile request that runs the wrap tool, and asks for the rewritten source. */
#include "client/cli/execute.h"

static wj_request *make_wrap(const struct invocation *call, struct error *error)
{
    wj_request *request = invocation_make_compile(call, error);
    if (request)
        wj_request_add_tool(request, WJ_TOOL_WRAP);
    return request;
}

static int run_wrap(struct arguments *arguments)
{
    return execute_view(arguments, make_wrap, WJ_VIEW_REWRITTEN);
}

static const struct command_option wrap_options[] = {
    FLAG_ROW("--kernels", OPTION_VIEW + WJ_VIEW_KERNELS,
             "print only the kernels, as a unit of their own"),
    VIEW_ROWS,
    {0},
};

const struct command command_wrap = {
    .name = "wrap",
    .summary = "Print a source with a kernel for each marked function, and with its launches",
    .synopsis = "FILE [--arch TARGET] [OPTION]... [-- COMPILER OPTION...]",
    .description =
        "Prints FILE for nvcc or hipcc to compile. Each function f that is marked\n"
        "DEVICE_LAUNCHABLE(f(...)) or #pragma gpu_target gets a kernel cuda_f, which calls it\n"
        "for each cell from lo to hi. DEVICE_LAUNCH(f)(...), or #pragma gpu above a call,\n"
        "launches that kernel. For a run-time compile, use compile --wrap instead.\n",
    .operands = COMPLETE_FILES,
    .options = wrap_options,
    .run = run_wrap,
};
