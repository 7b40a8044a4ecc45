/* `warmjit link`: links device code through the daemon. An operand that is a source becomes a
 * compile inside the link request (a "unit"), and any other operand is passed on as bytes. */
#include "client/cli/execute.h"
#include "client/cli/source.h"
#include "protocol/content.h"

/* Whether `file` is named like a source. Content alone cannot tell, since any stray text file looks
 * like a source. */
static bool has_source_name(const char *file)
{
    static const char *const endings[] = {".cu", ".hip", ".c", ".cc", ".cpp", ".cxx"};
    const char *ending = strrchr(file, '.');
    for (size_t i = 0; i < COUNT_OF(endings) && ending; i++)
        if (strcmp(ending, endings[i]) == 0)
            return true;
    return false;
}

/* Adds `file` to the `link`, as a unit or as an input. `sources` counts the units so far. */
static bool add_operand(wj_request *link, const struct invocation *call, const char *file,
                        unsigned *sources, struct error *error)
{
    struct buffer bytes = {0};
    bool ok = source_read_raw(file, &bytes, error);
    enum content content = content_of(buffer_span(&bytes));
    if (ok && has_source_name(file) && (content == CONTENT_SOURCE || content == CONTENT_UNKNOWN)) {
        bool is_first = *sources == 0; /* --name-expr applies to the first source only */
        ++*sources;
        wj_request *unit = NULL;
        if (source_clean(file, &bytes, error))
            unit = invocation_compile(call, file, buffer_span(&bytes), is_first, error);
        ok = unit != NULL;
        wj_request_add_unit(link, unit);
        wj_request_free(unit);
    } else if (ok) {
        wj_request_add_input(link, file, buffer_span(&bytes).data, bytes.size);
    }
    buffer_free(&bytes);
    return ok;
}

wj_request *invocation_make_link(const struct invocation *call, struct error *error)
{
    wj_request *link = wj_request_new_link();
    unsigned sources = 0;
    bool ok = true;
    wj_request_set_lto(link, call->lto);
    for (size_t i = 0; i < call->item_count && ok; i++)
        if (call->items[i].option == ARGUMENT_OPERAND)
            ok = add_operand(link, call, call->items[i].value, &sources, error);
    if (ok && !sources && call->item_count > call->operand_count)
        ok = error_set(error, ERROR_INVALID,
                       "-I, -D and the like are for sources, and no input is one");
    if (ok)
        return link;
    wj_request_free(link);
    return NULL;
}

static int run_link(struct arguments *arguments)
{
    return execute_request(arguments, invocation_make_link);
}

static const struct command_option link_options[] = {
    {NULL, "--arch", "TARGET", OPTION_ARCH, COMPLETE_NOTHING, "such as sm_90 or gfx90a"},
    {"-o", NULL, "OUT", 'o', COMPLETE_FILES, "where to write the code, - for standard output"},
    FLAG_ROW("--lto", OPTION_LTO, "optimise across the inputs, which LTO IR needs"),
    {NULL, "--emit", "KIND", OPTION_EMIT, COMPLETE_OUTPUT_KINDS,
     "ptx, with --lto, instead of a cubin"},
    TIMEOUT_ROW,
    FLAG_ROW("--json", OPTION_JSON, "print what compile --json does"),
    {NULL, "--name-expr", "EXPR", OPTION_EXPRESSION, COMPLETE_NOTHING,
     "instantiate EXPR in the first source"},
    {NULL, "--compile-option", "OPT", OPTION_COMPILER_OPTION, COMPLETE_NOTHING,
     "pass OPT to the compiler; this and the options below are for every source"},
    SOURCE_ROWS,
    WRAP_ROW,
    {0},
};

const struct command command_link = {
    .name = "link",
    .summary = "Link kernels with device code, or fetch them from the cache",
    .synopsis = "INPUT... --arch TARGET [-o OUT] [OPTION]... [-- LINKER OPTION...]",
    .description =
        "Links with nvJitLink for sm_* and compute_*, and with comgr for gfx*. Each input is\n"
        "recognised by its content: a cubin, PTX, LTO IR, a fatbin, an object from nvcc -dc\n"
        "or a static archive; for gfx*, LLVM bitcode. Sources (.cu, .hip, .cpp) are compiled\n"
        "first, in parallel. The logs go to standard error.\n",
    .operands = COMPLETE_FILES,
    .options = link_options,
    .run = run_link,
};
