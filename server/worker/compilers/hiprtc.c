/* hiprtc. Its few entry points are declared here, so that warmjit builds with no ROCm at hand.
 *
 * Left alone, it never gives the same bytes twice: it draws a unit id at random, and writes the
 * source into a directory with a random name that then shows in bitcode, debug information and
 * __FILE__. Here the id comes from the request, and random numbers are a fixed sequence.
 *
 * An unvetted option may show Clang's command line, so warmjit then adds nothing to that. Clang
 * makes its own id from the directory's name, which is therefore drawn from the request. */
#include "server/worker/compilers/hiprtc.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/files.h"
#include "server/base/alloc.h"
#include "server/base/digest.h"
#include "server/manifest/base_dirs.h"
#include "server/worker/compilers/comgr.h"
#include "server/worker/compilers/host_search.h"
#include "server/worker/compilers/libraries.h"
#include "server/worker/compilers/placeholder.h"
#include "server/worker/memory/heap.h"
#include "server/worker/trace/comgr_directory.h"
#include "server/worker/trace/hooks/file_overlay.h"
#include "server/worker/trace/hooks/random.h"
#include "server/worker/trace/trace.h"

enum {
    HIPRTC_SUCCESS = 0,
    HIPRTC_ERROR_INVALID_INPUT = 3,
    HIPRTC_ERROR_INVALID_OPTION = 5,
    HIPRTC_ERROR_COMPILATION = 6,
};

enum { OWN_OPTIONS = 2, CLIMB_LIMIT = 64 };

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

/* hiprtcVersion() says 9.0 whatever the release, but the file's real name has it. */
static void name_release(const char *library, struct compiler_info *info)
{
    char real[PATH_MAX];
    const char *numbers =
        realpath(library, real) ? strstr(path_base(span_of(real)).data, ".so.") : NULL;
    struct span rest = span_of(numbers ? numbers + strlen(".so.") : "");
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
    /* Clang looks along PATH for a linker that comgr never runs, and every look would be a
     * dependency. */
    setenv("PATH", "/dev/null", 1);
    /* comgr 3 would keep a cache of its own in the home directory, and answer from it untraced. */
    setenv("AMD_COMGR_CACHE", "0", 1);
    void *handle = library_open("hiprtc", library, symbols, error);
    if (!handle || !comgr_load(handle, library, error))
        return false;
    name_release(library, info);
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
    /* Clang takes this for its built-in header, which would be nine tenths of the work. */
    file_replace(info->probed_name, span_of("\n"));
    if (hiprtc.create(&program, "__attribute__((global)) void k(float *x) { *x *= 2; }",
                      "warm-up.hip", 0, NULL, NULL) == HIPRTC_SUCCESS) {
        hiprtc.compile(program, 1, (const char *[]){target});
        hiprtc.destroy(&program);
    }
    unlink(info->probed_name);
    return true;
}

static size_t count_climbs(struct span name)
{
    size_t climbs = 0;
    while (name.size)
        climbs += span_is(span_cut(&name, '/'), "..");
    return climbs;
}

/* comgr joins program and header names to its directory as they come, "../../x.h" too. */
static size_t highest_climb(const struct request *request)
{
    size_t highest = count_climbs(request->name);
    for (size_t i = 0; i < request->header_names.count; i++) {
        size_t climbs = count_climbs(request->header_names.items[i]);
        highest = climbs > highest ? climbs : highest;
    }
    return highest;
}

static bool enter_temporary(const char *temporary, size_t depth, struct span seed,
                            struct error *error)
{
    if (!temporary)
        return error_set(error, ERROR_SERVICE,
                         "hiprtc needs a temporary directory, and none can be made");
    if (!temporary_enter(temporary, depth, error))
        return false;
    random_fix(seed);
    comgr_directories_begin(TEMPORARY_ALIAS);
    return true;
}

static bool is_target_option(struct span option)
{
    return span_starts(option, span_of("--offload-arch=")) ||
           span_starts(option, span_of("--gpu-architecture="));
}

/* hiprtc goes by the first target, crashes on one that comgr lacks, and asks a GPU if there is
 * none. Returns NULL, and else why the request cannot be served. */
static char *check_target(const struct request *request, struct span *target)
{
    for (size_t i = 0; i < request->options.count; i++) {
        *target = request->options.items[i];
        if (is_target_option(*target)) {
            span_cut(target, '=');
            return comgr_check_target(*target);
        }
    }
    return xformat("hiprtc needs a target, such as gfx90a");
}

/* Two units with one id do not link, so it must differ wherever the requests do. */
struct span hiprtc_unit_id(const struct request *real)
{
    if (!real)
        return span_of(PLACEHOLDER "unit00000000");
    struct request portable = *real;
    const struct request *request = &portable;
    msgpack_zone *arena = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE);
    if (!arena)
        out_of_memory();
    request_make_portable(&portable, arena);
    struct hasher hasher;
    hasher_begin(&hasher);
    hasher_field(&hasher, 'n', request->name);
    hasher_field(&hasher, 's', request->source);
    hasher_list(&hasher, 'h', request->header_names);
    hasher_list(&hasher, 't', request->header_texts);
    hasher_list(&hasher, 'o', request->options);
    hasher_list(&hasher, 'x', request->name_expressions);
    struct digest digest = hasher_end(&hasher);
    return span_of(xformat("%.32s", digest_hex(&digest).text));
}

/* warmjit's options go before the request's, which override them. Those of the variable come
 * earlier still, and could not. */
static const char **options_for(const struct compile_plan *plan, int *count)
{
    const struct request *request = plan->request;
    const char **options = strings_of(request->options, OWN_OPTIONS) + OWN_OPTIONS;
    const char **end = options + request->options.count;
    if (!(request->traits & TRAIT_UNVETTED)) {
        struct span unit_id = hiprtc_unit_id(plan->is_stand_in ? NULL : request);
        *--options = "-cxx-isystem" TRIPWIRE;
        if (!span_contains(span_of(getenv("HIPRTC_COMPILE_OPTIONS_APPEND")), "-cuid="))
            *--options = xformat("-cuid=%s", unit_id.data);
    }
    *count = (int)(end - options);
    return options;
}

static bool judge(struct result *result, struct error *error)
{
    int status = result->status;
    bool usage = status == HIPRTC_ERROR_INVALID_INPUT || status == HIPRTC_ERROR_INVALID_OPTION ||
                 span_starts(result->log, span_of("error: unknown argument"));
    result->verdict = usage ? VERDICT_USAGE : VERDICT_SOURCE;
    if (!result->log.size)
        result->message = span_of(status == HIPRTC_ERROR_INVALID_INPUT
                                      ? "hiprtc takes no empty source, header or name expression"
                                      : hiprtc.error_string(status));
    /* With a full temporary directory, it fails and says nothing. */
    return usage ||
           (status == HIPRTC_ERROR_COMPILATION && result->log.size &&
            !span_contains(result->log, "No space left")) ||
           error_set(error, ERROR_HANDBACK, "hiprtc failed with %s", hiprtc.error_string(status));
}

static bool compile(const struct compile_plan *plan, struct result *result, struct error *error)
{
    const struct request *request = plan->request;
    struct span target = {0};
    char *fault = check_target(request, &target);
    size_t climb = highest_climb(request);
    if (!fault && climb > CLIMB_LIMIT)
        fault = xformat("a program or header name has more than %d \"..\" in it", CLIMB_LIMIT);
    if (fault)
        return result_refuse(result, VERDICT_USAGE, HIPRTC_ERROR_INVALID_OPTION, fault);
    struct span seed = span_of("");
    if (request->traits & TRAIT_UNVETTED)
        seed = hiprtc_unit_id(request);
    if (!enter_temporary(plan->temporary, climb, seed, error) || !host_search_begin(request, error))
        return false;

    int count;
    const char **options = options_for(plan, &count);
    void *program = NULL;
    const char *source = xstring(request->source);
    bool used_heap = heap_use(true);
    /* With no name, it would make one up. */
    int status = hiprtc.create(
        &program, source, request->name.size ? xstring(request->name) : "CompileSource",
        (int)request->header_names.count, strings_of(request->header_texts, 0),
        strings_of(request->header_names, 0));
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
        return judge(result, error);

    result->lowered = lowered_names(hiprtc.lowered_name, program, request->name_expressions);
    return true;
}

void hiprtc_begin_program(const char *source, const char *expression)
{
    void *program;
    if (hiprtc.create(&program, source, "sample", 0, NULL, NULL) == HIPRTC_SUCCESS)
        hiprtc.add_name_expression(program, expression);
}

static bool link_bitcode(const struct compile_plan *plan, struct result *result,
                         struct error *error)
{
    const struct request *request = plan->request;
    struct span target = {0};
    char *fault = check_target(request, &target);
    if (fault)
        return result_refuse(result, VERDICT_USAGE, HIPRTC_ERROR_INVALID_OPTION, fault);

    /* hiprtc gives the words of this variable to the bitcode link alone. */
    struct span appended = span_of(getenv("HIPRTC_LINK_OPTIONS_APPEND"));
    struct link_options options = {{xcalloc(appended.size, sizeof(struct span)), 0},
                                   {xcalloc(request->options.count, sizeof(struct span)), 0}};
    while (appended.size) {
        struct span word = span_cut(&appended, ' ');
        if (word.size)
            options.linking.items[options.linking.count++] = word;
    }
    for (size_t i = 0; i < request->options.count; i++)
        if (!is_target_option(request->options.items[i]))
            options.generating.items[options.generating.count++] = request->options.items[i];
    bool answered = enter_temporary(plan->temporary, 0, span_of(""), error) &&
                    host_search_begin(request, error) &&
                    comgr_link(request, target, &options, result, error);
    if (answered)
        host_search_end(plan, result);
    free(options.linking.items);
    free(options.generating.items);
    return answered;
}

const struct backend hiprtc_backend = {
    .load = load,
    .warm_up = warm_up,
    .compile = compile,
    .link = link_bitcode,
    .prune = host_search_prune,
};
