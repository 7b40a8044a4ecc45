/* The back end for NVRTC, NVIDIA's run-time compiler. NVRTC's few entry points are declared
 * here, so that warmjit builds without a CUDA toolkit. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/files.h"
#include "server/base/alloc.h"
#include "server/worker/compilers/backend.h"
#include "server/worker/compilers/libraries.h"
#include "server/worker/compilers/library_loader.h"
#include "server/worker/memory/heap.h"

enum {
    NVRTC_SUCCESS = 0,
    NVRTC_ERROR_OUT_OF_MEMORY = 1,
    NVRTC_ERROR_INVALID_INPUT = 3,
    NVRTC_ERROR_INVALID_OPTION = 5,
    NVRTC_ERROR_COMPILATION = 6,
    NVRTC_ERROR_BUILTIN_OPERATION_FAILURE = 7,
    NVRTC_ERROR_NAME_EXPRESSION_NOT_VALID = 10,
};

enum {
    OWN_OPTIONS = 2, /* the most options that warmjit adds */
    ARCH_LIMIT = 128,
};

#define BUILTIN_HEADER "__nv_nvrtc_builtin_header.h"

typedef void *program;

static struct {
    int (*version)(int *major, int *minor);
    const char *(*error_string)(int);
    int (*create)(program *, const char *source, const char *name, int count,
                  const char *const *texts, const char *const *names);
    int (*destroy)(program *);
    int (*add_name_expression)(program, const char *);
    int (*compile)(program, int count, const char *const *options);
    int (*lowered_name)(program, const char *, const char **);
    int (*arch_count)(int *);
    int (*archs)(int *);
    struct getter log;
    struct getter outputs[OUTPUT_COUNT];
    int major;
    int minor;
} nvrtc;

static const struct symbol symbols[] = {
    {"nvrtcVersion", &nvrtc.version, false},
    {"nvrtcGetErrorString", &nvrtc.error_string, false},
    {"nvrtcCreateProgram", &nvrtc.create, false},
    {"nvrtcDestroyProgram", &nvrtc.destroy, false},
    {"nvrtcAddNameExpression", &nvrtc.add_name_expression, false},
    {"nvrtcCompileProgram", &nvrtc.compile, false},
    {"nvrtcGetLoweredName", &nvrtc.lowered_name, false},
    {"nvrtcGetProgramLogSize", &nvrtc.log.size, false},
    {"nvrtcGetProgramLog", &nvrtc.log.get, false},
    {"nvrtcGetPTXSize", &nvrtc.outputs[OUTPUT_PTX].size, false},
    {"nvrtcGetPTX", &nvrtc.outputs[OUTPUT_PTX].get, false},
    {"nvrtcGetCUBINSize", &nvrtc.outputs[OUTPUT_CUBIN].size, true},
    {"nvrtcGetCUBIN", &nvrtc.outputs[OUTPUT_CUBIN].get, true},
    {"nvrtcGetLTOIRSize", &nvrtc.outputs[OUTPUT_LTOIR].size, true},
    {"nvrtcGetLTOIR", &nvrtc.outputs[OUTPUT_LTOIR].get, true},
    {"nvrtcGetOptiXIRSize", &nvrtc.outputs[OUTPUT_OPTIXIR].size, true},
    {"nvrtcGetOptiXIR", &nvrtc.outputs[OUTPUT_OPTIXIR].get, true},
    {"nvrtcGetNumSupportedArchs", &nvrtc.arch_count, true},
    {"nvrtcGetSupportedArchs", &nvrtc.archs, true},
    {0},
};

/* Returns the release as a single number, such as 1209 for 12.9. */
static int release_number(void)
{
    return nvrtc.major * 100 + nvrtc.minor;
}

/* Loads libnvrtc-builtins ahead of NVRTC, and adds that library to the compiler's identity.
 * NVRTC opens the library by name. That search fails if NVRTC was opened by path and has no
 * RPATH, and the library beside NVRTC is then the right choice. Once the library is loaded,
 * NVRTC's own dlopen() finds it by name. */
static void load_builtins(void *handle, const char *library)
{
    char name[64];
    char real[PATH_MAX];
    char path[PATH_MAX];
    snprintf(name, sizeof name, "libnvrtc-builtins%s.so.%d.%d",
             span_contains(path_base(span_of(library)), ".alt.") ? ".alt" : "", nvrtc.major,
             nvrtc.minor);
    void *builtins = library_open_as(handle, name);
    const char *const neighbours[] = {library, realpath(library, real)};
    for (size_t i = 0; i < COUNT_OF(neighbours) && neighbours[i] && !builtins; i++)
        if (path_format(path, "%.*s%s", SPAN_ARG(path_directory(span_of(neighbours[i]))), name))
            builtins = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    /* Some builds of NVRTC contain the built-ins. If they are really missing, the first compile
     * reports that. */
    struct loaded found;
    if (library_of(builtins, &found))
        libraries_note_loaded(&found);
}

static bool load(const char *library, struct compiler_info *info, struct error *error)
{
    /* Before 12.0, the functions that fetch LTO IR have these names. */
    static const struct symbol older_names[] = {
        {"nvrtcGetNVVMSize", &nvrtc.outputs[OUTPUT_LTOIR].size, true},
        {"nvrtcGetNVVM", &nvrtc.outputs[OUTPUT_LTOIR].get, true},
        {0},
    };
    void *handle = library_open("NVRTC", library, symbols, error);
    if (!handle)
        return false;
    if (!nvrtc.outputs[OUTPUT_LTOIR].get)
        library_bind(handle, "NVRTC", library, older_names, error);
    nvrtc.version(&nvrtc.major, &nvrtc.minor);
    snprintf(info->title, sizeof info->title, "NVRTC %d.%d", nvrtc.major, nvrtc.minor);
    info->probed_name = BUILTIN_HEADER;
    load_builtins(handle, library);
    return true;
}

/* Returns whether NVRTC has a cache of its own, which warmjit turns off. That cache lives in the
 * GPU driver, which every compile would try to load. */
static bool has_own_cache(void)
{
    return release_number() >= 1209;
}

/* Fills `archs` with the architectures that NVRTC supports. Returns the count, or 0 if NVRTC
 * cannot say. */
static size_t find_archs(int archs[ARCH_LIMIT])
{
    int count = 0;
    if (!nvrtc.arch_count || nvrtc.arch_count(&count) != NVRTC_SUCCESS || count > ARCH_LIMIT ||
        nvrtc.archs(archs) != NVRTC_SUCCESS)
        return 0;
    return (size_t)count;
}

static bool fail_for_builtins(struct span log, struct error *error)
{
    struct span line = span_cut(&log, '\n');
    return error_set(error, ERROR_TOOLCHAIN, "cannot use NVRTC: %.*s", SPAN_ARG(line));
}

static bool warm_up(const char *scratch, struct compiler_info *info, struct error *error)
{
    (void)scratch;
    int archs[ARCH_LIMIT];
    char arch[32];
    const char *options[OWN_OPTIONS];
    int count = 0;
    size_t known = find_archs(archs);
    if (known) {
        snprintf(arch, sizeof arch, "-arch=sm_%d", archs[known / 2]);
        options[count++] = arch;
    }
    if (has_own_cache())
        options[count++] = "--no-cache";

    program handle = NULL;
    int status = nvrtc.create(&handle, "__global__ void k(float *x) { x[threadIdx.x] *= 2; }",
                              "warm-up.cu", 0, NULL, NULL);
    if (status == NVRTC_SUCCESS)
        status = nvrtc.compile(handle, count, options);
    strcpy(info->test_option, "-lineinfo");
    if (status == NVRTC_ERROR_BUILTIN_OPERATION_FAILURE)
        return fail_for_builtins(getter_fetch_text(&nvrtc.log, handle), error);
    /* Any other failure may come from the caller's environment variables. Each request will then
     * report the failure itself. */
    nvrtc.destroy(&handle);
    return true;
}

/* Returns the options to give NVRTC, and sets `count`. warmjit's own option does not change the
 * output. That option goes first, because the request's last option may be missing its argument. */
static const char **options_for(const struct compile_plan *plan, int *count)
{
    const struct request *request = plan->request;
    const char **options = xcalloc(request->options.count + OWN_OPTIONS, sizeof *options);
    bool no_cache = has_own_cache();
    for (size_t i = 0; i < request->options.count; i++)
        if (span_is(request->options.items[i], "--no-cache") ||
            span_is(request->options.items[i], "-no-cache"))
            no_cache = false;
    *count = 0;
    if (no_cache)
        options[(*count)++] = "--no-cache";
    for (size_t i = 0; request_next_option(request, &i); i++)
        options[(*count)++] = xstring(request->options.items[i]);
    return options;
}

/* Returns a message that names the unknown target and the known targets. NVRTC's own message
 * names neither. */
static struct span describe_unknown_target(const struct request *request)
{
    struct buffer text = {0};
    struct span target =
        option_value(request->options, (const char *[]){"-arch", "--gpu-architecture", NULL});
    buffer_printf(&text, "unknown target %.*s; NVRTC %d.%d knows", SPAN_ARG(target), nvrtc.major,
                  nvrtc.minor);
    int archs[ARCH_LIMIT];
    for (size_t i = 0, count = find_archs(archs); i < count; i++)
        buffer_printf(&text, "%s sm_%d", i ? "," : "", archs[i]);
    return xspan(&text);
}

/* Sets the verdict and the message of a failed compile. Returns false with `error` if the
 * failure may be the fault of this process, and not of the request. */
static bool classify_failure(const struct request *request, struct result *result,
                             struct error *error)
{
    int status = result->status;
    bool usage = status == NVRTC_ERROR_INVALID_OPTION || status == NVRTC_ERROR_INVALID_INPUT ||
                 status == NVRTC_ERROR_NAME_EXPRESSION_NOT_VALID;
    result->verdict = usage ? VERDICT_USAGE : VERDICT_SOURCE;
    if (usage && span_contains(result->log, "invalid value for --gpu-architecture"))
        result->message = describe_unknown_target(request);
    else if (!result->log.size)
        result->message = span_of(nvrtc.error_string(status));
    if (status == NVRTC_ERROR_BUILTIN_OPERATION_FAILURE)
        return fail_for_builtins(result->log, error);
    /* The front end reports a lack of memory as an error in the source. */
    if (status == NVRTC_ERROR_OUT_OF_MEMORY || span_contains(result->log, "out of memory") ||
        span_contains(result->log, "Memory allocation failure"))
        return error_set(error, ERROR_HANDBACK, "NVRTC ran out of memory");
    if (usage || status == NVRTC_ERROR_COMPILATION)
        return true;
    return error_set(error, ERROR_HANDBACK, "NVRTC failed with %s", nvrtc.error_string(status));
}

static bool compile(const struct compile_plan *plan, struct result *result, struct error *error)
{
    const struct request *request = plan->request;
    int count;
    const char **options = options_for(plan, &count);
    const char *source = xstring(request->source);
    program handle = NULL;
    bool used_heap = heap_use(true);
    const char *name = NULL;
    if (request->name.data)
        name = xstring(request->name);
    int status =
        nvrtc.create(&handle, source, name, (int)request->header_names.count,
                     strings_of(request->header_texts, 0), strings_of(request->header_names, 0));
    for (size_t i = 0; i < request->name_expressions.count && status == NVRTC_SUCCESS; i++)
        status = nvrtc.add_name_expression(handle, xstring(request->name_expressions.items[i]));
    if (status == NVRTC_SUCCESS)
        status = nvrtc.compile(handle, count, options);
    heap_use(used_heap);

    *result = (struct result){.status = status, .log = getter_fetch_text(&nvrtc.log, handle)};
    /* Outputs are fetched after a failure too: if ptxas rejects the code, the caller can still look
     * at the PTX. */
    for (size_t kind = 0; kind < OUTPUT_COUNT; kind++)
        result->outputs[kind] = getter_fetch(&nvrtc.outputs[kind], handle);
    if (status != NVRTC_SUCCESS)
        return classify_failure(request, result, error);
    result->lowered = lowered_names(nvrtc.lowered_name, handle, request->name_expressions);
    return true;
}

/* NVRTC has its built-in header, its map of name expressions and the program in memory. The
 * identity of a file with the program's name matters only if the program has a #pragma once. */
static bool is_in_memory(const struct request *request, struct span path, struct span relative)
{
    struct span name = request->name;
    if (!name.size)
        name = span_of("default_program");
    if (span_is(path_base(path), BUILTIN_HEADER) || span_is(path_base(path), "__nv_name_map"))
        return true;
    return (span_equal(path, name) || span_equal(relative, name)) &&
           !span_contains(request->source, "once");
}

const struct backend nvrtc_backend = {
    .load = load,
    .warm_up = warm_up,
    .compile = compile,
    .is_in_memory = is_in_memory,
};
