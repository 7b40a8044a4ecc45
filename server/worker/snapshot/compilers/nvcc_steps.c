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

/* Returns the index of `word` among the arguments, or 0. */
static size_t find_word(struct spans arguments, struct span word)
{
    for (size_t i = 1; i < arguments.count; i++)
        if (span_equal(arguments.items[i], word))
            return i;
    return 0;
}

/* With these options, GCC converts the source first, or scans it in another way. */
static bool reads_source_differently(struct spans arguments)
{
    static const char *const options[] = {"-finput-charset", "-fdirectives-only", "-fpreprocessed",
                                          "-traditional", "-fmodule"};
    for (size_t i = 1; i < arguments.count; i++)
        for (size_t j = 0; j < COUNT_OF(options); j++)
            if (span_starts(arguments.items[i], span_of(options[j])))
                return true;
    return false;
}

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
static void list_host_outputs(struct spans arguments, struct step_description *description)
{
    size_t code = find_word(arguments, span_of("--gen_c_file_name"));
    size_t id = find_word(arguments, span_of("--module_id_file_name"));
    if (!code || !id || code + 1 == arguments.count || id + 1 == arguments.count ||
        !find_word(arguments, span_of("--gen_module_id_file")))
        return;
    description->guessable_output = arguments.items[id + 1].data;
    XARRAY_PUSH(&description->outputs, arguments.items[code + 1].data);
    XARRAY_PUSH(&description->outputs, description->guessable_output);
}

static bool describe(struct span program, struct spans arguments, const struct request *request,
                     struct step_description *description)
{
    if (span_is(program, "cc1plus")) {
        description->method = PAUSE_IN_GCC_BUFFER;
        return find_word(arguments, span_of("-E")) && find_word(arguments, request->name) &&
               !reads_source_differently(arguments);
    }
    description->method = PAUSE_IN_STREAM;
    description->input = find_preprocessed_text(arguments);
    if (span_is(program, "cudafe++"))
        list_host_outputs(arguments, description);
    return description->input;
}

const struct step_ops nvcc_step_ops = {"cc1plus cudafe++ cicc", describe};
