#include "client/cli/arguments.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/help.h"

enum { OPTION_LIMIT = 32 };

/* A command's options, in the form that getopt_long() takes. */
struct getopt_table {
    char letters[sizeof "-:" + 2 * OPTION_LIMIT];
    struct option names[OPTION_LIMIT + 1];
};

static void fill_getopt_table(struct getopt_table *table, const struct command *command)
{
    size_t count = command_option_count(command);
    assert(count <= OPTION_LIMIT);
    /* "-" keeps operands in their order, and ":" tells a missing value from an unknown option. */
    *table = (struct getopt_table){.letters = "-:"};
    char *letter = table->letters + strlen(table->letters);
    struct option *name = table->names;
    for (size_t i = 0; i < count; i++) {
        const struct command_option *option = &command->options[i];
        if (option->short_form) {
            assert(option->id == option->short_form[1]);
            *letter++ = option->short_form[1];
            if (option->value)
                *letter++ = ':';
        }
        if (option->long_form) {
            int has_value = option->value ? required_argument : no_argument;
            *name++ =
                (struct option){option->long_form + strlen("--"), has_value, NULL, option->id};
        }
    }
}

/* Reports that the argument `what` is wrong. Exits, unless the caller has asked for errors. */
static int refuse(const struct arguments *arguments, const char *fault, const char *what)
{
    const char *name = arguments->command->name;
    struct error error;
    error_set(&error, ERROR_INVALID, "%s: %s %s; see 'warmjit %s --help'", name, fault, what, name);
    if (!arguments->error)
        exit(complain_of(&error));
    *arguments->error = error;
    return ARGUMENT_REFUSED;
}

int arguments_next(struct arguments *arguments)
{
    /* An `optind` of 0 tells getopt to start afresh, at the first argument. */
    const char *given = arguments->items[optind ? optind : 1];
    if (given && !arguments->error && (strcmp(given, "--help") == 0 || strcmp(given, "-h") == 0)) {
        help_print_command(arguments->command);
        exit(EXIT_DONE);
    }
    struct getopt_table table;
    fill_getopt_table(&table, arguments->command);
    int option = getopt_long(arguments->count, arguments->items, table.letters, table.names, NULL);
    if (option == '?')
        return refuse(arguments, "unknown option", given);
    if (option == ':')
        return refuse(arguments, "no value after", given);
    return option;
}

int arguments_next_option(struct arguments *arguments)
{
    int option = arguments_next(arguments);
    if (option == ARGUMENT_OPERAND)
        return refuse(arguments, "unexpected argument", optarg);
    if (option == ARGUMENT_END && optind < arguments->count)
        return refuse(arguments, "unexpected argument", arguments->items[optind]);
    return option;
}
