/* `warmjit expand`: prints a source after preprocessing, or lists the regions that were skipped.
 * The command sends a compile request that asks for a source view instead of code. */
#include "client/cli/execute.h"

static int run_expand(struct arguments *arguments)
{
    return execute_view(arguments, invocation_make_compile, WJ_VIEW_EXPANDED);
}

static const struct command_option expand_options[] = {
    FLAG_ROW("--all", OPTION_VIEW + WJ_VIEW_EXPANDED_ALL, "print the toolkit's headers too"),
    FLAG_ROW("--skipped", OPTION_VIEW + WJ_VIEW_SKIPPED,
             "list the conditional regions that were left out, as FILE:LINE-LASTLINE: CONDITION"),
    VIEW_ROWS,
    WRAP_ROW,
    {0},
};

const struct command command_expand = {
    .name = "expand",
    .summary = "Print a source after preprocessing, or the regions that were left out",
    .synopsis = "FILE [--arch TARGET] [OPTION]... [-- COMPILER OPTION...]",
    .description =
        "Prints FILE and your own headers as the compiler sees them, with macros expanded.\n"
        "NVRTC has no preprocessor to call, so for its targets this needs the host's cpp.\n",
    .operands = COMPLETE_FILES,
    .options = expand_options,
    .run = run_expand,
};
