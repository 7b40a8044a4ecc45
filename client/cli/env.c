/* `warmjit env`: prints the variables that `warmjit run` would set, for a script to export. */
#include <stdio.h>

#include "client/cli/arguments.h"
#include "client/cli/keep_caches.h"
#include "client/cli/preload.h"
#include "client/cli/print.h"
#include "common/files.h"
#include "common/places.h"

/* Prints the name of the systemd unit that serves this cache. The unit's instance is named after
 * the daemon's socket, which differs for each cache directory. */
static int print_unit(void)
{
    struct places places;
    struct error error;
    if (!places_find(&places, &error))
        return complain_of(&error);
    struct span name = path_base(span_of(places.host_stem));
    printf("warmjit@%.*s.socket\n", SPAN_ARG(name));
    return EXIT_DONE;
}

static void print_as_json(const struct variables *variables)
{
    json_t *object = json_object();
    for (size_t i = 0; i < variables->count; i++)
        json_object_set_new(object, variables->items[i].name,
                            json_of_text(span_of(variables->items[i].value)));
    print_json(object);
}

static void print_as_exports(const struct variables *variables)
{
    for (size_t i = 0; i < variables->count; i++) {
        if (!variables->items[i].value) {
            printf("unset %s\n", variables->items[i].name);
            continue;
        }
        struct buffer quoted = {0};
        buffer_append_replacing(&quoted, span_of(variables->items[i].value), "'", span_of("'\\''"));
        printf("export %s='%s'\n", variables->items[i].name, buffer_span(&quoted).data);
        buffer_free(&quoted);
    }
}

static int run_env(struct arguments *arguments)
{
    bool json = false;
    bool keep_caches = false;
    bool unset = false;
    for (int option; (option = arguments_next_option(arguments)) != ARGUMENT_END;) {
        if (option == 'u')
            return print_unit();
        if (option == 'j')
            json = true;
        else if (option == 'k')
            keep_caches = true;
        else if (option == 'n')
            unset = true;
    }
    if (unset && (json || keep_caches))
        return complain(EXIT_USAGE, "--unset goes with no other option");
    struct variables variables = {0};
    struct error error;
    int status = EXIT_DONE;
    bool chosen;
    if (unset)
        chosen = preload_choose_removal(&variables, &error);
    else
        chosen = preload_choose(&variables, keep_caches, &error);
    if (!chosen)
        status = complain_of(&error);
    else if (json)
        print_as_json(&variables);
    else
        print_as_exports(&variables);
    preload_free(&variables);
    return status;
}

static const struct command_option env_options[] = {
    KEEP_CACHES_ROW,
    FLAG_ROW("--json", 'j', "print them as an object, for the \"env\" of a Jupyter kernel.json"),
    FLAG_ROW("--unset", 'n', "print instead the commands that take warmjit out again"),
    FLAG_ROW("--unit", 'u', "print instead the name of the systemd unit that serves this cache"),
    {0},
};

const struct command command_env = {
    .name = "env",
    .summary = "Print the variables that do what 'run' does",
    .synopsis = "[--keep-caches] [--json | --unset | --unit]",
    .description =
        "Prints the variables that put the shim under every program, for a job script:\n\n"
        "    eval \"$(warmjit env)\"\n",
    .options = env_options,
    .run = run_env,
};
