/* `warmjit warm`: the command's options and help. warm.c does the compiling. */
#include "client/cli/arguments.h"
#include "client/cli/warm/warm.h"

static bool parse_arguments(struct arguments *arguments, struct workload *workload,
                            enum totals_format *format, struct error *error)
{
    for (int option; (option = arguments_next(arguments)) != ARGUMENT_END;) {
        if (option == 'j')
            *format = TOTALS_JSON;
        else if (option == ARGUMENT_OPERAND)
            workload_add_source(workload, optarg);
        else if (option == 'a' && !workload_add_arch(workload, optarg, error))
            return false;
    }
    while (optind < arguments->count)
        workload_add_source(workload, arguments->items[optind++]);
    if (!workload->sources.count)
        return error_set(error, ERROR_INVALID,
                         "warm needs a plan or a recording; see 'warmjit warm --help'");
    return true;
}

static int run_warm(struct arguments *arguments)
{
    struct workload workload = {0};
    struct buffer entries = {0};
    struct error error;
    enum totals_format format = TOTALS_TEXT;
    int status;
    if (parse_arguments(arguments, &workload, &format, &error))
        status = warm_workload(&workload, format, &entries);
    else
        status = complain_of(&error);
    buffer_free(&entries);
    workload_free(&workload);
    return status;
}

static const struct command_option warm_options[] = {
    {NULL, "--arch", "TARGET", 'a', COMPLETE_NOTHING,
     "compile recordings for this target instead of their own, and likewise the lines of a plan "
     "that name none"},
    FLAG_ROW("--json", 'j', "print the counts, and each failure with its log"),
    {0},
};

const struct command command_warm = {
    .name = "warm",
    .summary = "Compile a plan or a recording ahead of time",
    .synopsis = "PLAN_OR_RECORDING... [--arch TARGET[,TARGET]...] [--json]",
    .description =
        "Compiles on all cores, and needs no GPU. Other requests go first, and what is cached\n"
        "is skipped. Failures are listed at the end, and make the exit status 1; or 3, if the\n"
        "daemon or a compiler cannot be had.\n\n"
        "A recording is a directory from 'warmjit run --record'. A plan is a text file, or -,\n"
        "with the arguments of one 'warmjit compile' on each line, or 'link' and those of a\n"
        "link. Paths are relative to the plan, and braces multiply out:\n\n"
        "    k.cu --arch sm_{80,90} -DN={1,2,4}   # six kernels\n",
    .operands = COMPLETE_FILES,
    .options = warm_options,
    .run = run_warm,
};
