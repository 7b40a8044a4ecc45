/* warmjit: finds the command, and does for each what all have in common. */
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/cli/cli.h"
#include "client/cli/print.h"

const struct command *const commands[] = {
    &command_compile,    &command_link,
    &command_run,        &command_env,
    &command_warm,       &command_export,
    &command_import,     &command_expand,
    &command_wrap,       &command_hipify,
    &command_start,      &command_stop,
    &command_status,     &command_stats,
    &command_ls,         &command_explain,
    &command_gc,         &command_clear,
    &command_verify,     &command_doctor,
    &command_completion, NULL,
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

static int refuse(const struct arguments *arguments, const char *fault, const char *what)
{
    const char *name = arguments->command->name;
    struct error error;
    error_set(&error, ERROR_INVALID, "%s: %s %s; see 'warmjit %s --help'", name, fault, what, name);
    if (!arguments->refusal)
        exit(complain_of(&error));
    *arguments->refusal = error;
    return ARGUMENT_REFUSED;
}

int arguments_next(struct arguments *arguments)
{
    static const struct option none[] = {{0}};
    const struct command *command = arguments->command;
    /* "-" keeps operands in their order, and ":" tells a missing value from an unknown option. */
    char shorts[32];
    snprintf(shorts, sizeof shorts, "-:%s", command->short_options ? command->short_options : "");
    const char *given = arguments->items[optind ? optind : 1];
    if (given && !arguments->refusal &&
        (strcmp(given, "--help") == 0 || strcmp(given, "-h") == 0)) {
        printf("Usage: warmjit %s", command->help);
        exit(EXIT_DONE);
    }
    int option = getopt_long(arguments->count, arguments->items, shorts,
                             command->options ? command->options : none, NULL);
    if (option == '?' || option == ':')
        return refuse(arguments, option == '?' ? "unknown option" : "no value after", given);
    return option;
}

int arguments_next_option(struct arguments *arguments)
{
    int option = arguments_next(arguments);
    if (option == ARGUMENT_OPERAND || (option == ARGUMENT_END && optind < arguments->count))
        return refuse(arguments, "unexpected argument",
                      option == ARGUMENT_OPERAND ? optarg : arguments->items[optind]);
    return option;
}

static void print_overview(FILE *stream)
{
    fputs("Usage: warmjit COMMAND [OPTION]...\n\n"
          "Compiles GPU kernels through a daemon that compiles each once and remembers it.\n\n",
          stream);
    for (size_t i = 0; commands[i]; i++)
        fprintf(stream, "  %-11s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\nEach command has a --help. 'warmjit --version' prints the release.\n"
          "Exit status: 0 done, 1 the source does not compile or link, 2 bad usage or input,\n"
          "3 the service failed.\n",
          stream);
}

static int run(int argc, char **argv)
{
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    struct span name = span_of(argv[1]);
    if (span_is(name, "help") && argc > 2)
        return run(3, (char *[]){argv[0], argv[2], "--help", NULL});
    if (span_is(name, "help") || span_is(name, "--help") || span_is(name, "-h")) {
        print_overview(stdout);
        return EXIT_DONE;
    }
    if (span_is(name, "--version")) {
        puts("warmjit " WARMJIT_VERSION);
        return EXIT_DONE;
    }
    for (size_t i = 0; commands[i]; i++)
        if (span_is(name, commands[i]->name))
            return commands[i]->run(&(struct arguments){commands[i], argc - 1, argv + 1, NULL});
    return complain(EXIT_USAGE, "unknown command %s; see 'warmjit --help'", argv[1]);
}

int main(int argc, char **argv)
{
    int status = run(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout))
        return complain(EXIT_USAGE, "cannot write to standard output: %s", strerror(errno));
    return status;
}
