/* warmjit expand. */
#include "client/cli/view.h"

static int run_expand(struct arguments *arguments)
{
    return invocation_show(arguments, invocation_make_compile, WJ_VIEW_EXPANDED);
}

const struct command command_expand = {
    .name = "expand",
    .summary = "Print a source after preprocessing, or the regions that were left out",
    .help = "expand FILE [--arch TARGET] [OPTION]... [-- COMPILER OPTION...]\n\n"
            "Prints FILE and your own headers as the compiler sees them, with macros expanded.\n"
            "NVRTC has no preprocessor to call, so for its targets this needs the host's cpp.\n\n"
            "  --all                print the toolkit's headers too\n"
            "  --skipped            list the conditional regions that were left out, as\n"
            "                       FILE:LINE-LASTLINE: CONDITION\n"
            "  --wrap               with the kernels that compile --wrap generates\n" VIEW_HELP,
    .short_options = INVOCATION_SHORT_OPTIONS,
    .options =
        (const struct option[]){VIEW_OPTIONS,
                                {"all", no_argument, NULL, OPTION_VIEW + WJ_VIEW_EXPANDED_ALL},
                                {"skipped", no_argument, NULL, OPTION_VIEW + WJ_VIEW_SKIPPED},
                                {"wrap", no_argument, NULL, OPTION_TOOL + WJ_TOOL_WRAP},
                                {0}},
    .run = run_expand,
};
