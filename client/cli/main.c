/* warmjit: finds the command, and does for each what all have in common. */
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/cli/arguments.h"
#include "client/cli/help.h"
#include "client/cli/nvcc.h"
#include "client/cli/preload.h"
#include "client/cli/print.h"

const struct command *const commands[] = {
    &command_compile, &command_link,    &command_run,        &command_nvcc,
    &command_env,     &command_report,  &command_warm,       &command_export,
    &command_import,  &command_expand,  &command_wrap,       &command_hipify,
    &command_start,   &command_stop,    &command_status,     &command_stats,
    &command_ls,      &command_explain, &command_gc,         &command_clear,
    &command_verify,  &command_doctor,  &command_completion, NULL,
};

int complain(enum exit_status status, const char *format, ...)
{
    char text[2 * PATH_MAX];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    struct buffer line = {0};
    text_make_safe(&line, span_of(text));
    fflush(stdout);
    fprintf(stderr, "warmjit: %s\n", buffer_span(&line).data);
    buffer_free(&line);
    return (int)status;
}

int complain_of(const struct error *error)
{
    return complain(error->kind == ERROR_INVALID ? EXIT_USAGE : EXIT_SERVICE, "%s", error->text);
}

static int run(int argc, char **argv)
{
    if (argc < 2) {
        help_print_overview(stderr);
        return EXIT_USAGE;
    }
    struct span name = span_of(argv[1]);
    if (span_is(name, "help") && argc > 2 && strcmp(argv[2], command_nvcc.name) == 0) {
        help_print_command(&command_nvcc); /* its --help is nvcc's */
        return EXIT_DONE;
    }
    if (span_is(name, "help") && argc > 2)
        return run(3, (char *[]){argv[0], argv[2], "--help", NULL});
    if (span_is(name, "help") || span_is(name, "--help") || span_is(name, "-h")) {
        help_print_overview(stdout);
        return EXIT_DONE;
    }
    if (span_is(name, "--version")) {
        puts("warmjit " WARMJIT_VERSION);
        return EXIT_DONE;
    }
    for (size_t i = 0; commands[i]; i++)
        if (span_is(name, commands[i]->name))
            return commands[i]->run(&(struct arguments){commands[i], argc - 1, argv + 1, NULL});
    if (nvcc_is_named(argv[1]))
        return command_nvcc.run(&(struct arguments){&command_nvcc, argc - 1, argv + 1, NULL});
    /* A launcher variable such as CCACHE_PREFIX sends every compiler of a build here. */
    if (strchr(argv[1], '/'))
        return exec_command(argv + 1);
    return complain(EXIT_USAGE, "unknown command %s; see 'warmjit --help'", argv[1]);
}

int main(int argc, char **argv)
{
    /* Through a link of that name, for a variable that takes one path and no arguments. */
    if (argc > 0 && nvcc_is_named(argv[0])) {
        argv[0] = "nvcc";
        return command_nvcc.run(&(struct arguments){&command_nvcc, argc, argv, NULL});
    }
    int status = run(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout))
        return complain(EXIT_USAGE, "cannot write to standard output: %s", strerror(errno));
    return status;
}
