/* The steps of nvcc that spend their time on headers:
 *
 *     cc1plus -E   GCC's preprocessor; runs once for each architecture, and once for the host
 *     cudafe++     turns the host's preprocessed text into C++ for the host compiler
 *     cicc         turns an architecture's preprocessed text into PTX
 *
 * The host compiler proper has no snapshot, since cc1plus reads all its tokens before it parses. */
#include "common/paths.h"
#include "server/base/alloc.h"
#include "server/worker/snapshot/program/step_ops.h"

/* With these options, GCC converts the source first, or scans it in another way. */
static const char *const unfit_options[] = {
    "-finput-charset", "-fdirectives-only", "-fpreprocessed", "-traditional", "-fmodule", NULL};

static const char *find_preprocessed_text(struct spans arguments)
{
    for (size_t i = 1; i < arguments.count; i++)
        if (path_is_under(arguments.items[i], span_of(TEMPORARY_ALIAS)) &&
            span_is(path_extension(arguments.items[i]), ".ii"))
            return arguments.items[i].data;
    return NULL;
}

/* Of cudafe++'s outputs, cicc needs only the module id. The id stays the same as long as the
 * source's first external definition does. */
static void list_host_outputs(const struct step_command *command,
                              struct step_description *description)
{
    struct spans arguments = command->arguments;
    size_t code = step_command_find(command, span_of("--gen_c_file_name"));
    size_t id = step_command_find(command, span_of("--module_id_file_name"));
    if (!code || !id || code + 1 == arguments.count || id + 1 == arguments.count ||
        !step_command_find(command, span_of("--gen_module_id_file")))
        return;
    description->guessable_output = arguments.items[id + 1].data;
    XARRAY_PUSH(&description->outputs, arguments.items[code + 1].data);
    XARRAY_PUSH(&description->outputs, description->guessable_output);
}

static bool describe(const struct step_command *command, const struct request *request,
                     struct step_description *description)
{
    if (span_is(command->program, "cc1plus")) {
        description->method = PAUSE_IN_GCC_BUFFER;
        return step_command_find(command, span_of("-E")) &&
               step_command_find(command, request->name) &&
               !step_command_has_option(command, unfit_options);
    }
    description->method = PAUSE_IN_STREAM;
    description->input = find_preprocessed_text(command->arguments);
    if (span_is(command->program, "cudafe++"))
        list_host_outputs(command, description);
    return description->input;
}

const struct step_ops nvcc_step_ops = {"cc1plus cudafe++ cicc", describe, NO_STRINGS, NO_STRINGS};
