/* warmjit compile. */
#include "client/cli/invocation.h"
#include "client/cli/source.h"

wj_request *invocation_make_compile(const struct invocation *call, struct error *error)
{
    const struct item *file = call->items;
    while (file->option != ARGUMENT_OPERAND)
        file++;
    if (call->operand_count > 1) {
        error_set(error, ERROR_INVALID, "%s",
                  call->view ? "only one FILE can be shown at a time"
                             : "compile takes one FILE; 'warmjit link' takes several");
        return NULL;
    }
    struct buffer text = {0};
    wj_request *request =
        source_read(file->value, &text, error)
            ? invocation_compile(call, file->value, buffer_span(&text), true, error)
            : NULL;
    buffer_free(&text);
    return request;
}

static int run_compile(struct arguments *arguments)
{
    return invocation_run(arguments, invocation_make_compile);
}

const struct command command_compile = {
    .name = "compile",
    .summary = "Compile a kernel, or fetch it from the cache",
    .help = "compile FILE --arch TARGET [-o OUT] [OPTION]... [-- COMPILER OPTION...]\n\n"
            "Compiles FILE, or standard input if FILE is -. FILE, as typed, is the program's\n"
            "name. The compiler's log goes to standard error.\n\n"
            "  --arch TARGET        sm_* or compute_* for NVRTC, gfx* for hiprtc\n"
            "  -o OUT               where to write the code, - for standard output; without\n"
            "                       this, the kernel is only cached\n"
            "  --emit KIND          cubin, ptx, ltoir, optixir, hsaco or bitcode; the default\n"
            "                       is the one that a GPU can load\n"
            "  -I DIR               search DIR for headers\n"
            "  -D NAME[=VALUE]      define a macro\n"
            "  --name-expr EXPR     instantiate EXPR, such as 'scale<float>'; --json gives its\n"
            "                       lowered name\n"
            "  --header NAME=FILE   pass FILE's text as the in-memory header NAME\n"
            "  --name NAME          name the program this instead\n"
            "  --std-headers        supply <cstdint>, <type_traits> and the like\n"
            "  --wrap               generate a kernel for each marked device function\n"
            "  --hipify             translate the source and its headers from CUDA to HIP\n"
            "  --timeout DURATION   give up after this long, such as 30s\n"
            "  --json               print ok, cache, log, lowered, message and compile_seconds\n",
    .short_options = INVOCATION_SHORT_OPTIONS,
    .options = (const struct option[]){INVOCATION_OPTIONS,
                                       {"name", required_argument, NULL, OPTION_NAME},
                                       {0}},
    .run = run_compile,
};
