/* nvJitLink. Its few entry points are declared here, so that warmjit builds with no toolkit at
 * hand. */
#include <stdio.h>
#include <stdlib.h>

#include "protocol/content.h"
#include "server/base/alloc.h"
#include "server/worker/compilers/backend.h"
#include "server/worker/compilers/cuda_release.h"
#include "server/worker/compilers/libraries.h"

enum {
    NVJITLINK_SUCCESS = 0,
    NVJITLINK_ERROR_UNRECOGNIZED_OPTION = 1,
    NVJITLINK_ERROR_MISSING_ARCH = 2,
    NVJITLINK_ERROR_INVALID_INPUT = 3,
    NVJITLINK_ERROR_THREADPOOL = 7,
    NVJITLINK_ERROR_INCOMPATIBLE_OPTIONS = 11,
    NVJITLINK_ERROR_UNRECOGNIZED_ARCH = 16,
    NVJITLINK_ERROR_UNSUPPORTED_ARCH = 17,
    NVJITLINK_ERROR_LTO_NOT_ENABLED = 18,
};

enum { INPUT_NONE, INPUT_CUBIN, INPUT_PTX, INPUT_LTOIR, INPUT_FATBIN, INPUT_OBJECT, INPUT_LIBRARY };

static struct {
    int (*version)(unsigned *major, unsigned *minor);
    int (*create)(void **handle, uint32_t count, const char **options);
    int (*destroy)(void **handle);
    int (*add)(void *handle, int type, const void *data, size_t size, const char *name);
    int (*complete)(void *handle);
    struct getter error_log;
    struct getter info_log;
    struct getter cubin;
    struct getter ptx;
    struct release release;
    bool has_own_cache;
} linker;

static const struct symbol symbols[] = {
    {"nvJitLinkCreate", &linker.create, false},
    {"nvJitLinkDestroy", &linker.destroy, false},
    {"nvJitLinkAddData", &linker.add, false},
    {"nvJitLinkComplete", &linker.complete, false},
    {"nvJitLinkGetErrorLogSize", &linker.error_log.size, false},
    {"nvJitLinkGetErrorLog", &linker.error_log.get, false},
    {"nvJitLinkGetInfoLogSize", &linker.info_log.size, false},
    {"nvJitLinkGetInfoLog", &linker.info_log.get, false},
    {"nvJitLinkGetLinkedCubinSize", &linker.cubin.size, false},
    {"nvJitLinkGetLinkedCubin", &linker.cubin.get, false},
    {"nvJitLinkGetLinkedPtxSize", &linker.ptx.size, false},
    {"nvJitLinkGetLinkedPtx", &linker.ptx.get, false},
    {0},
};

/* 12.0 to 12.2 have no nvJitLinkVersion, and export only names such as __nvJitLinkCreate_12_1. */
static bool bind_early_release(void *handle, const char *library, struct error *error)
{
    for (unsigned minor = 3; minor-- > 0;) {
        bool bound = true;
        for (const struct symbol *symbol = symbols; symbol->name && bound; symbol++) {
            char name[64];
            snprintf(name, sizeof name, "__%s_12_%u", symbol->name, minor);
            bound = library_bind(handle, "nvJitLink", library,
                                 (struct symbol[]){{name, symbol->slot, false}, {0}}, error);
        }
        linker.release = (struct release){12, minor};
        if (bound)
            return true;
    }
    return error_set(error, ERROR_TOOLCHAIN, "cannot load nvJitLink: %s has no nvJitLinkCreate",
                     library);
}

static bool load(const char *library, struct compiler_info *info, struct error *error)
{
    void *handle =
        library_open("nvJitLink", library,
                     (struct symbol[]){{"nvJitLinkVersion", &linker.version, true}, {0}}, error);
    if (!handle || !(linker.version ? library_bind(handle, "nvJitLink", library, symbols, error)
                                    : bind_early_release(handle, library, error)))
        return false;
    if (linker.version)
        linker.version(&linker.release.major, &linker.release.minor);
    snprintf(info->title, sizeof info->title, "nvJitLink %u.%u", linker.release.major,
             linker.release.minor);
    /* Its own cache lives in the driver, which each link would try to load. */
    void *probe = NULL;
    linker.has_own_cache =
        linker.create(&probe, 2, (const char *[]){"-arch=sm_80", "-no-cache"}) == NVJITLINK_SUCCESS;
    if (linker.has_own_cache)
        linker.destroy(&probe);
    return true;
}

static int input_type(enum content content)
{
    switch (content) {
    case CONTENT_CUBIN:
        return INPUT_CUBIN;
    case CONTENT_PTX:
        return INPUT_PTX;
    case CONTENT_LTOIR:
        return INPUT_LTOIR;
    case CONTENT_FATBIN:
        return INPUT_FATBIN;
    case CONTENT_OBJECT:
        return INPUT_OBJECT;
    case CONTENT_ARCHIVE:
        return INPUT_LIBRARY;
    default:
        return INPUT_NONE;
    }
}

static int add_input(void *handle, const struct link_input *input)
{
    int type = input_type(content_of(input->data));
    /* The copy is aligned, as ELF needs, and ends with a NUL, as PTX does. */
    size_t size = input->data.size + (type == INPUT_PTX && input->data.data[input->data.size - 1]);
    return linker.add(handle, type, xstring(input->data), size,
                      input->name.data ? xstring(input->name) : NULL);
}

/* Its log says "bad input" or "may need newer version", and names neither version nor target. */
static char *explain_input(const struct link_input *input, struct span target)
{
    struct release made = cuda_release_of(input->data);
    unsigned architecture = cubin_architecture(input->data);
    struct span digits = target;
    span_cut(&digits, '_');
    if (release_is_newer(made, linker.release))
        return xformat("%.*s was compiled by CUDA %u.%u, but the linker is nvJitLink %u.%u; set "
                       "WARMJIT_NVJITLINK to one that is at least as new",
                       SPAN_ARG(input->name), made.major, made.minor, linker.release.major,
                       linker.release.minor);
    if (architecture && architecture != strtoul(xstring(digits), NULL, 10))
        return xformat("%.*s was compiled for sm_%u, not %.*s", SPAN_ARG(input->name), architecture,
                       SPAN_ARG(target));
    return NULL;
}

/* `culprit` is the input that was refused, if one was. */
static bool judge(const struct request *request, const struct link_input *culprit,
                  struct result *result, struct error *error)
{
    int status = result->status;
    struct span target = option_value(request->options, (const char *[]){"-arch", NULL});
    bool unknown_target =
        status == NVJITLINK_ERROR_UNRECOGNIZED_ARCH || status == NVJITLINK_ERROR_UNSUPPORTED_ARCH;
    bool usage = unknown_target || status == NVJITLINK_ERROR_UNRECOGNIZED_OPTION ||
                 status == NVJITLINK_ERROR_MISSING_ARCH ||
                 status == NVJITLINK_ERROR_INCOMPATIBLE_OPTIONS;
    char *message = NULL;
    if (unknown_target)
        message = xformat("unknown target %.*s for nvJitLink %u.%u", SPAN_ARG(target),
                          linker.release.major, linker.release.minor);
    else if (status == NVJITLINK_ERROR_MISSING_ARCH)
        message = xformat("a link needs a target");
    else if (status == NVJITLINK_ERROR_LTO_NOT_ENABLED && culprit)
        message = xformat("%.*s holds LTO IR; link with LTO", SPAN_ARG(culprit->name));
    else if (culprit)
        message = explain_input(culprit, target);
    /* Some inputs are looked at only when the link is completed. */
    for (size_t i = 0; i < request->inputs.count && !message && !usage; i++)
        if (release_is_newer(cuda_release_of(request->inputs.items[i].data), linker.release))
            message = explain_input(&request->inputs.items[i], target);
    result->verdict = usage ? VERDICT_USAGE : VERDICT_SOURCE;
    result->message = span_of(message);
    return (status != NVJITLINK_ERROR_THREADPOOL && !span_contains(result->log, "out of memory") &&
            !span_contains(result->log, "allocation failure")) ||
           error_set(error, ERROR_HANDBACK, "nvJitLink ran out of memory or threads");
}

static bool link_inputs(const struct compile_plan *plan, struct result *result, struct error *error)
{
    const struct request *request = plan->request;
    const struct link_input *end = request->inputs.items + request->inputs.count;
    for (const struct link_input *input = request->inputs.items; input < end; input++)
        if (input_type(content_of(input->data)) == INPUT_NONE)
            return result_refuse(
                result, VERDICT_USAGE, NVJITLINK_ERROR_INVALID_INPUT,
                xformat("%.*s is %s; nvJitLink takes cubins, PTX, LTO IR, fatbins, "
                        "host objects and static archives",
                        SPAN_ARG(input->name), content_name(content_of(input->data))));
    const char **options = strings_of(request->options, linker.has_own_cache);
    if (linker.has_own_cache)
        options[0] = "-no-cache";

    void *handle = NULL;
    const struct link_input *culprit = NULL;
    int status =
        linker.create(&handle, (uint32_t)request->options.count + linker.has_own_cache, options);
    for (const struct link_input *input = request->inputs.items; input < end && !status; input++) {
        status = add_input(handle, input);
        culprit = status ? input : NULL;
    }
    if (status == NVJITLINK_SUCCESS)
        status = linker.complete(handle);
    *result = (struct result){.status = status,
                              .log = getter_fetch_text(&linker.error_log, handle),
                              .info_log = getter_fetch_text(&linker.info_log, handle)};
    if (status != NVJITLINK_SUCCESS)
        return judge(request, culprit, result, error);
    /* Asking for the one that was not made would add to the log, which has been taken by now. */
    result->outputs[OUTPUT_CUBIN] = getter_fetch(&linker.cubin, handle);
    result->outputs[OUTPUT_PTX] = getter_fetch(&linker.ptx, handle);
    return true;
}

static bool warm_up(const char *scratch, struct compiler_info *info, struct error *error)
{
    (void)scratch, (void)info, (void)error;
    static const char ptx[] =
        ".version 7.0\n.target sm_80\n.address_size 64\n.entry k() { ret; }\n";
    void *handle = NULL;
    if (linker.create(&handle, 1U + linker.has_own_cache,
                      (const char *[]){"-arch=sm_80", "-no-cache"}) == NVJITLINK_SUCCESS) {
        if (linker.add(handle, INPUT_PTX, ptx, sizeof ptx, "warm-up") == NVJITLINK_SUCCESS)
            linker.complete(handle);
        linker.destroy(&handle);
    }
    return true;
}

const struct backend nvjitlink_backend = {.load = load, .warm_up = warm_up, .link = link_inputs};
