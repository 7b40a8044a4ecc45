/* Describes a subcommand of warmjit, with a table of the subcommand's options. The parser, --help
 * and the shells' completions are all generated from that table, so each option is described once.
 */
#ifndef CLIENT_CLI_COMMAND_H
#define CLIENT_CLI_COMMAND_H

#include "client/cli/complain.h"

/* What a shell should offer for an operand, or for an option's value. */
enum completion {
    COMPLETE_NOTHING,
    COMPLETE_FILES,
    COMPLETE_DIRECTORIES,
    COMPLETE_PROGRAMS,
    COMPLETE_OUTPUT_KINDS,
    COMPLETE_SHELLS,
    COMPLETE_COUNT
};

/* A row of a table of options. The table ends with a row of zeros. */
struct command_option {
    const char *short_form; /* such as "-n", or NULL */
    const char *long_form;  /* such as "--limit", or NULL */
    const char *value;      /* such as "COUNT", or NULL for a flag */
    int id;                 /* from arguments_next(); the short form's letter, if any */
    enum completion completion;
    const char *meaning; /* completions show only the part before a semicolon */
};

/* The row of an option that has only a long form, and takes no value. */
#define FLAG_ROW(long_form, id, meaning)                     \
    {                                                        \
        NULL, long_form, NULL, id, COMPLETE_NOTHING, meaning \
    }

/* A command's own arguments, starting with the command's name. arguments.h reads them. */
struct arguments {
    const struct command *command;
    int count;
    char **items;
    struct error *error; /* if set, a usage error goes here instead of ending the process */
};

struct command {
    const char *name;
    const char *summary;
    const char *synopsis;    /* what follows the name in the usage line, or NULL */
    const char *description; /* whole lines; an example is indented by four spaces */
    enum completion operands;
    const struct command_option *options;    /* NULL if there are none */
    int (*run)(struct arguments *arguments); /* returns the exit status */
};

static inline size_t command_option_count(const struct command *command)
{
    size_t count = 0;
    while (command->options && command->options[count].id)
        count++;
    return count;
}

extern const struct command command_compile, command_link, command_run, command_nvcc, command_env,
    command_report, command_start, command_stop, command_status, command_stats, command_ls,
    command_explain, command_gc, command_clear, command_verify, command_doctor, command_warm,
    command_export, command_import, command_expand, command_wrap, command_hipify,
    command_completion;
/* Every command, in the order of `warmjit --help`, and then NULL. */
extern const struct command *const commands[];

#endif
