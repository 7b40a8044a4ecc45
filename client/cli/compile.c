/* `warmjit compile`: compiles one source file through the daemon. See execute.h for the steps. */
#include "client/cli/execute.h"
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
    wj_request *request = NULL;
    if (source_read(file->value, &text, error))
        request = invocation_compile(call, file->value, buffer_span(&text), true, error);
    buffer_free(&text);
    return request;
}

static int run_compile(struct arguments *arguments)
{
    return execute_request(arguments, invocation_make_compile);
}

static const struct command_option compile_options[] = {
    {NULL, "--arch", "TARGET", OPTION_ARCH, COMPLETE_NOTHING,
     "sm_* or compute_* for NVRTC, gfx* for hiprtc"},
    {NULL, "--compiler", "NAME", OPTION_COMPILER, COMPLETE_NOTHING,
     "such as nvrtc or hiprtc; the default is the one that TARGET is for"},
    {"-o", NULL, "OUT", 'o', COMPLETE_FILES,
     "where to write the code, - for standard output; without this, the kernel is only cached"},
    {NULL, "--emit", "KIND", OPTION_EMIT, COMPLETE_OUTPUT_KINDS,
     "cubin, ptx, ltoir, optixir, hsaco or bitcode; the default is the one that a GPU can load"},
    {NULL, "--name-expr", "EXPR", OPTION_EXPRESSION, COMPLETE_NOTHING,
     "instantiate EXPR, such as 'scale<float>'; --json gives its lowered name"},
    NAME_ROW,
    SOURCE_ROWS,
    WRAP_ROW,
    TIMEOUT_ROW,
    FLAG_ROW("--json", OPTION_JSON, "print ok, cache, log, lowered, message and compile_seconds"),
    {0},
};

const struct command command_compile = {
    .name = "compile",
    .summary = "Compile a kernel, or fetch it from the cache",
    .synopsis = "FILE --arch TARGET [-o OUT] [OPTION]... [-- COMPILER OPTION...]",
    .description =
        "Compiles FILE, or standard input if FILE is -. FILE, as typed, is the program's\n"
        "name. The compiler's log goes to standard error.\n",
    .operands = COMPLETE_FILES,
    .options = compile_options,
    .run = run_compile,
};
