#include "server/worker/compilers/hiprtc.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/files.h"
#include "server/base/alloc.h"
#include "server/worker/compilers/comgr.h"
#include "server/worker/compilers/hiprtc_link.h"
#include "server/worker/compilers/hiprtc_setup.h"
#include "server/worker/compilers/hiprtc_unit_id.h"
#include "server/worker/compilers/host_search.h"
#include "server/worker/compilers/library_loader.h"
#include "server/worker/memory/heap.h"
#include "server/worker/trace/hooks/file_overlay.h"

enum {
    OWN_OPTIONS = 2,    /* the most options that warmjit adds */
    DOT_DOT_LIMIT = 64, /* the most ".." components in a program's or a header's name */
};

static struct {
    const char *(*error_string)(int);
    int (*create)(void **program, const char *source, const char *name, int count,
                  const char **texts, const char **names);
    int (*destroy)(void **program);
    int (*add_name_expression)(void *program, const char *);
    int (*compile)(void *program, int count, const char **options);
    int (*lowered_name)(void *program, const char *, const char **);
    struct getter log;
    struct getter code;
    struct getter bitcode;
} hiprtc;

static const struct symbol symbols[] = {
    {"hiprtcGetErrorString", &hiprtc.error_string, false},
    {"hiprtcCreateProgram", &hiprtc.create, false},
    {"hiprtcDestroyProgram", &hiprtc.destroy, false},
    {"hiprtcAddNameExpression", &hiprtc.add_name_expression, false},
    {"hiprtcCompileProgram", &hiprtc.compile, false},
    {"hiprtcGetLoweredName", &hiprtc.lowered_name, false},
    {"hiprtcGetProgramLogSize", &hiprtc.log.size, false},
    {"hiprtcGetProgramLog", &hiprtc.log.get, false},
    {"hiprtcGetCodeSize", &hiprtc.code.size, false},
    {"hiprtcGetCode", &hiprtc.code.get, false},
    {"hiprtcGetBitcodeSize", &hiprtc.bitcode.size, true},
    {"hiprtcGetBitcode", &hiprtc.bitcode.get, true},
    {0},
};

/* Sets the compiler's title, such as "hiprtc 6.2". hiprtcVersion() says 9.0 in every release, so
 * the version is taken from the library's real file name. */
static void set_title(const char *library, struct compiler_info *info)
{
    char real[PATH_MAX];
    const char *suffix = NULL;
    if (realpath(library, real))
        suffix = strstr(path_base(span_of(real)).data, ".so.");
    struct span rest = span_of("");
    if (suffix)
        rest = span_of(suffix + strlen(".so."));
    struct span major = span_cut(&rest, '.');
    struct span minor = span_cut(&rest, '.');
    if (minor.size)
        snprintf(info->title, sizeof info->title, "hiprtc %.*s.%.*s", SPAN_ARG(major),
                 SPAN_ARG(minor));
    else
        snprintf(info->title, sizeof info->title, "hiprtc (comgr %s)", comgr_version());
}

static bool load(const char *library, struct compiler_info *info, struct error *error)
{
    /* Clang searches PATH for a linker that comgr never runs, and every path that Clang tries would
     * become a dependency. */
    setenv("PATH", "/dev/null", 1);
    /* comgr 3 would keep its own cache in the home directory. A hit there reads no headers, so the
     * trace would miss them. */
    setenv("AMD_COMGR_CACHE", "0", 1);
    void *handle = library_open("hiprtc", library, symbols, error);
    if (!handle || !comgr_load(handle, library, error))
        return false;
    set_title(library, info);
    info->probed_name = "./hiprtc_runtime.h";
    return true;
}

static bool warm_up(const char *scratch, struct compiler_info *info, struct error *error)
{
    (void)error;
    char *target = info->test_option;
    void *program;
    snprintf(target, sizeof info->test_option, "--offload-arch=%s", comgr_any_target());
    setenv("TMPDIR", scratch, 1);
    /* Clang finds this empty file instead of its built-in header, which would be nine tenths of the
     * work. */
    file_replace(info->probed_name, span_of("\n"));
    if (hiprtc.create(&program, "__attribute__((global)) void k(float *x) { *x *= 2; }",
                      "warm-up.hip", 0, NULL, NULL) == HIPRTC_SUCCESS) {
        hiprtc.compile(program, 1, (const char *[]){target});
        hiprtc.destroy(&program);
    }
    unlink(info->probed_name);
    return true;
}

static size_t count_dot_dots(struct span name)
{
    size_t count = 0;
    while (name.size)
        if (span_is(span_cut(&name, '/'), ".."))
            count++;
    return count;
}

/* Returns the greatest number of ".." components in the program's name or in any header's name.
 * comgr writes each file at its name below comgr's directory, even for "../../x.h". So that
 * directory must be at least this deep inside the job's directory. */
static size_t depth_needed(const struct request *request)
{
    size_t depth = count_dot_dots(request->name);
    for (size_t i = 0; i < request->header_names.count; i++) {
        size_t count = count_dot_dots(request->header_names.items[i]);
        if (count > depth)
            depth = count;
    }
    return depth;
}

/* Returns the options to give hiprtc, and sets `count`. warmjit's own options go before the
 * request's, so that the request's override them. The options in HIPRTC_COMPILE_OPTIONS_APPEND
 * come earlier still and could not override, so a -cuid there is checked for. */
static const char **options_for(const struct compile_plan *plan, int *count)
{
    const struct request *request = plan->request;
    const char **options = strings_of(request->options, OWN_OPTIONS) + OWN_OPTIONS;
    const char **end = options + request->options.count;
    if (!(request->traits & TRAIT_UNVETTED)) {
        struct span unit_id = span_of(PLACEHOLDER_UNIT_ID);
        if (!plan->is_stand_in)
            unit_id = hiprtc_unit_id(request);
        *--options = "-cxx-isystem" TRIPWIRE;
        if (!span_contains(span_of(getenv("HIPRTC_COMPILE_OPTIONS_APPEND")), "-cuid="))
            *--options = xformat("-cuid=%s", unit_id.data);
    }
    *count = (int)(end - options);
    return options;
}

/* Sets the verdict and the message of a failed compile. Returns false with `error` if the
 * failure may be the fault of this process, and not of the request. */
static bool classify_failure(struct result *result, struct error *error)
{
    int status = result->status;
    bool usage = status == HIPRTC_ERROR_INVALID_INPUT || status == HIPRTC_ERROR_INVALID_OPTION ||
                 span_starts(result->log, span_of("error: unknown argument"));
    result->verdict = usage ? VERDICT_USAGE : VERDICT_SOURCE;
    if (!result->log.size && status == HIPRTC_ERROR_INVALID_INPUT)
        result->message = span_of("hiprtc takes no empty source, header or name expression");
    else if (!result->log.size)
        result->message = span_of(hiprtc.error_string(status));
    if (usage)
        return true;
    /* When the temporary directory is full, hiprtc may fail with an empty log. */
    if (status == HIPRTC_ERROR_COMPILATION && result->log.size &&
        !span_contains(result->log, "No space left"))
        return true;
    return error_set(error, ERROR_HANDBACK, "hiprtc failed with %s", hiprtc.error_string(status));
}

static bool compile(const struct compile_plan *plan, struct result *result, struct error *error)
{
    const struct request *request = plan->request;
    struct span target = {0};
    char *fault = hiprtc_check_target(request, &target);
    size_t depth = depth_needed(request);
    if (!fault && depth > DOT_DOT_LIMIT)
        fault = xformat("a program or header name has more than %d \"..\" in it", DOT_DOT_LIMIT);
    if (fault)
        return result_refuse(result, VERDICT_USAGE, HIPRTC_ERROR_INVALID_OPTION, fault);
    struct span seed = span_of("");
    if (request->traits & TRAIT_UNVETTED)
        seed = hiprtc_unit_id(request);
    if (!hiprtc_enter_temporary(plan->temporary, depth, seed, error) ||
        !host_search_begin(request, error))
        return false;

    int count;
    const char **options = options_for(plan, &count);
    void *program = NULL;
    const char *source = xstring(request->source);
    bool used_heap = heap_use(true);
    const char *name = "CompileSource"; /* given no name, hiprtc would invent a name */
    if (request->name.size)
        name = xstring(request->name);
    int status =
        hiprtc.create(&program, source, name, (int)request->header_names.count,
                      strings_of(request->header_texts, 0), strings_of(request->header_names, 0));
    if (status != HIPRTC_SUCCESS)
        program = NULL;
    for (size_t i = 0; i < request->name_expressions.count && status == HIPRTC_SUCCESS; i++)
        status = hiprtc.add_name_expression(program, xstring(request->name_expressions.items[i]));
    file_overlay_show(true);
    if (status == HIPRTC_SUCCESS)
        status = hiprtc.compile(program, count, options);
    file_overlay_show(false);
    heap_use(used_heap);
    *result = (struct result){.status = status, .log = getter_fetch_text(&hiprtc.log, program)};
    result->outputs[OUTPUT_HSACO] = getter_fetch(&hiprtc.code, program);
    result->outputs[OUTPUT_BITCODE] = getter_fetch(&hiprtc.bitcode, program);
    host_search_end(plan, result);
    if (status != HIPRTC_SUCCESS)
        return classify_failure(result, error);

    result->lowered = lowered_names(hiprtc.lowered_name, program, request->name_expressions);
    return true;
}

void hiprtc_begin_program(const char *source, const char *expression)
{
    void *program;
    if (hiprtc.create(&program, source, "sample", 0, NULL, NULL) == HIPRTC_SUCCESS)
        hiprtc.add_name_expression(program, expression);
}

const struct backend hiprtc_backend = {
    .load = load,
    .warm_up = warm_up,
    .compile = compile,
    .link = hiprtc_link,
    .prune = host_search_prune,
};
