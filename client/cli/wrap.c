/* warmjit wrap. */
#include "client/cli/view.h"

static wj_request *make_wrap(const struct invocation *call, struct error *error)
{
    wj_request *request = invocation_make_compile(call, error);
    if (request)
        wj_request_add_tool(request, WJ_TOOL_WRAP);
    return request;
}

static int run_wrap(struct arguments *arguments)
{
    return invocation_show(arguments, make_wrap, WJ_VIEW_REWRITTEN);
}

const struct command command_wrap = {
    .name = "wrap",
    .summary = "Print a source with a kernel for each marked function, and with its launches",
    .help = "wrap FILE [--arch TARGET] [OPTION]... [-- COMPILER OPTION...]\n\n"
            "Prints FILE for nvcc or hipcc to compile. Each function f that is marked\n"
            "DEVICE_LAUNCHABLE(f(...)) or #pragma gpu_target gets a kernel cuda_f, which calls it\n"
            "for each cell from lo to hi. DEVICE_LAUNCH(f)(...), or #pragma gpu above a call,\n"
            "launches that kernel. For a run-time compile, use compile --wrap instead.\n\n"
            "  --kernels            print only the kernels, as a unit of their own\n" VIEW_HELP,
    .short_options = INVOCATION_SHORT_OPTIONS,
    .options =
        (const struct option[]){
            VIEW_OPTIONS, {"kernels", no_argument, NULL, OPTION_VIEW + WJ_VIEW_KERNELS}, {0}},
    .run = run_wrap,
};
