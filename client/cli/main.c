/* The warmjit command's entry point: finds the subcommand, or the compiler, that the arguments
 * name, and runs it. */
#include <stdio.h>
#include <stdlib.h>

#include "client/cli/help.h"
#include "client/cli/preload.h"
#include "client/cli/program.h"
#include "common/paths.h"

static const struct command *find_command(const char *name)
{
    for (size_t i = 0; commands[i]; i++)
        if (strcmp(name, commands[i]->name) == 0)
            return commands[i];
    return NULL;
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        help_print_overview(stderr, commands);
        return EXIT_USAGE;
    }
    struct span name = span_of(argv[1]);
    if (span_is(name, "help") && argc > 2) {
        const struct command *topic = find_command(argv[2]);
        if (!topic)
            return dispatch(3, (char *[]){argv[0], argv[2], "--help", NULL});
        help_print_command(topic);
        return EXIT_DONE;
    }
    if (span_is(name, "help") || span_is(name, "--help") || span_is(name, "-h")) {
        help_print_overview(stdout, commands);
        return EXIT_DONE;
    }
    if (span_is(name, "--version")) {
        puts("warmjit " WARMJIT_VERSION);
        return EXIT_DONE;
    }
    const struct command *command = find_command(argv[1]);
    if (command)
        return command->run(&(struct arguments){command, argc - 1, argv + 1, NULL});
    const struct program *program = program_for_command(argv[1]);
    if (program)
        return program_run(program, argv + 1);
    /* A launcher variable such as CCACHE_PREFIX sends every compiler of a build here. */
    if (strchr(argv[1], '/'))
        return exec_command(argv + 1);
    return complain(EXIT_USAGE, "unknown command %s; see 'warmjit --help'", argv[1]);
}

/* A link to warmjit that has a compiler's name serves a variable that takes one path and no
 * arguments. Returns the compiler that this process was started as, or NULL. */
static const struct program *started_as(int argc, char **argv)
{
    if (argc < 1)
        return NULL;
    return program_for_command(argv[0]);
}

/* Returns the command that the link `link` stands for. That is the link's own name, such as g++,
 * except that a name such as nvcc-link stands for nvcc. */
static const char *name_to_run(const struct program *program, const char *link)
{
    struct span name = path_base(span_of(link));
    if (span_starts(name, span_of(program->compiler->name)) && !program_with_file_name(name))
        return program->compiler->name;
    return name.data;
}

/* Runs a copy of `argv`. The first word becomes the compiler's path, whereas programs_find() must
 * look near this process's own argv[0]. */
static int run_for_link(const struct program *program, int argc, char **argv)
{
    char **command = calloc((size_t)argc + 1, sizeof *command);
    if (!command)
        return complain(EXIT_SERVICE, "out of memory");
    memcpy(command, argv, (size_t)argc * sizeof *command);
    command[0] = (char *)name_to_run(program, argv[0]);
    int status = program_run(program, command);
    free(command);
    return status;
}

int main(int argc, char **argv)
{
    const struct program *program = started_as(argc, argv);
    if (program)
        return run_for_link(program, argc, argv);
    int status = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout))
        return complain(EXIT_USAGE, "cannot write to standard output: %s", strerror(errno));
    return status;
}
