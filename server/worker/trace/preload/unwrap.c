#include "server/worker/trace/preload/unwrap.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/paths.h"
#include "protocol/program_rehearsal.h"
#include "server/base/alloc.h"
#include "server/worker/trace/preload/report.h"

/* The kernel puts a script's interpreter, and perhaps an option, in front of the script's path. */
static char **own_arguments(const char *program, char **argv)
{
    for (size_t i = 0; i <= 2 && argv[i]; i++)
        if (strcmp(argv[i], program) == 0)
            return argv + i + 1;
    return argv + 1;
}

struct strings ARRAY_OF(char *);

/* `change` is "NAME=value", or "NAME" to unset. putenv() would not do: bash defines its own. */
static void change_variable(struct strings *environment, char *change)
{
    size_t length = strcspn(change, "=");
    size_t kept = 0;
    ARRAY_FOREACH (char *, entry, environment)
        if (strncmp(*entry, change, length) != 0 || (*entry)[length] != '=')
            environment->items[kept++] = *entry;
    environment->count = kept;
    if (change[length])
        XARRAY_PUSH(environment, change);
}

void unwrap_if_wrapper(const char *program, char **argv)
{
    struct span lines = span_of(variable_in(environ, UNWRAP_VARIABLE));
    struct span name = span_cut(&lines, '\n');
    if (!name.size || !span_equal(span_from(name, 1), path_base(span_of(program))))
        return;
    struct strings environment = {0};
    for (char **entry = environ; *entry; entry++)
        XARRAY_PUSH(&environment, *entry);
    /* The driver may have the wrapper's name. */
    change_variable(&environment, UNWRAP_VARIABLE);
    const char *executable = "";
    struct strings words = {0};
    while (lines.size) {
        char *line = xstring(span_cut(&lines, '\n'));
        if (line[0] == UNWRAP_EXECUTABLE)
            executable = line + 1;
        if (line[0] == UNWRAP_WORD)
            XARRAY_PUSH(&words, line + 1);
        if (line[0] == UNWRAP_CHANGE)
            change_variable(&environment, line + 1);
        if (line[0] == UNWRAP_ARGUMENTS)
            for (char **argument = own_arguments(program, argv); *argument; argument++)
                XARRAY_PUSH(&words, *argument);
    }
    XARRAY_PUSH(&words, NULL);
    XARRAY_PUSH(&environment, NULL);
    execve(executable, words.items, environment.items);
    report((struct event){.kind = EVENT_UNTRACEABLE}, "the wrapper's driver cannot be started");
    _exit(EXIT_FAILURE);
}
