/* `warmjit hipify`: translates a source from CUDA to HIP. The translation runs in this process, and
 * needs no daemon and no compiler. */
#include <stdio.h>
#include <unistd.h>

#include "client/cli/arguments.h"
#include "client/cli/print.h"
#include "client/cli/source.h"
#include "common/files.h"
#include "rewrite/hipify/hipify.h"

enum { OPTION_TARGET = 256 };

/* Writes `text` to the file `out`, or to standard output. Returns the exit status. */
static int write_translation(const char *out, struct span text)
{
    if (!out || strcmp(out, "-") == 0) {
        if (!print_lines(STDOUT_FILENO, text))
            return complain(EXIT_USAGE, "cannot write to standard output: %s", strerror(errno));
    } else if (!file_replace(out, text)) {
        return complain(EXIT_USAGE, "cannot write %s: %s", out, strerror(errno));
    }
    return EXIT_DONE;
}

static int translate(const char *file, const char *out, struct hipify_options options)
{
    struct buffer source = {0}, result = {0}, log = {0};
    struct diagnostics diagnostics = {&log, span_of(file), 0};
    if (strcmp(file, "-") == 0)
        diagnostics = (struct diagnostics){&log, span_of("<stdin>"), 0};
    struct error error;
    int status = EXIT_DONE;
    if (!source_read(file, &source, &error))
        status = complain_of(&error);
    else if (!hipify(buffer_span(&source), options, &result, &diagnostics))
        status = EXIT_SOURCE;
    print_lines(STDERR_FILENO, buffer_span(&log));

    if (status == EXIT_DONE)
        status = write_translation(out, buffer_span(&result));
    buffer_free(&source);
    buffer_free(&result);
    buffer_free(&log);
    return status;
}

static int run_hipify(struct arguments *arguments)
{
    const char *file = NULL, *out = NULL, *target = NULL;
    int files = 0;
    for (int option; (option = arguments_next(arguments)) != ARGUMENT_END;) {
        if (option == 'o') {
            out = optarg;
        } else if (option == OPTION_TARGET) {
            target = optarg;
        } else {
            file = optarg;
            files++;
        }
    }
    for (; optind < arguments->count; files++)
        file = arguments->items[optind++];
    if (!file || files > 1)
        return complain(EXIT_USAGE, "hipify takes one FILE; see 'warmjit hipify --help'");
    if (target && !span_starts(span_of(target), span_of("gfx")))
        return complain(EXIT_USAGE, "--arch is \"%s\"; hipify needs an AMD target, such as gfx90a",
                        target);
    bool has_32_lanes = hipify_target_has_32_lanes(span_of(target));
    return translate(file, out, (struct hipify_options){.has_32_lanes = has_32_lanes});
}

static const struct command_option hipify_options[] = {
    {"-o", NULL, "OUT", 'o', COMPLETE_FILES, "write to OUT instead, which may be FILE itself"},
    {NULL, "--arch", "TARGET", OPTION_TARGET, COMPLETE_NOTHING,
     "an AMD target, gfx*; one with 32 lanes, such as gfx1100, silences the warnings about code "
     "that assumes so many"},
    {0},
};

const struct command command_hipify = {
    .name = "hipify",
    .summary = "Translate a source from CUDA to HIP",
    .synopsis = "FILE [-o OUT] [--arch TARGET]",
    .description =
        "Prints FILE, or standard input if FILE is -, translated from CUDA to HIP line for\n"
        "line. What has no faithful translation stays, with a warning on standard error.\n",
    .operands = COMPLETE_FILES,
    .options = hipify_options,
    .run = run_hipify,
};
