/* The back end for nvJitLink, NVIDIA's run-time linker. nvJitLink's few entry points are
 * declared here, so that warmjit builds without a CUDA toolkit. */
#include <stdio.h>
#include <stdlib.h>

#include "protocol/content.h"
#include "server/base/alloc.h"
#include "server/worker/compilers/backend.h"
#include "server/worker/compilers/cuda_release.h"
#include "server/worker/compilers/library_loader.h"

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
    uint32_t own_options; /* 1 if "-no-cache" is to go before the request's options, or else 0 */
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

/* Looks up the functions of nvJitLink 12.0 to 12.2. Those releases have no nvJitLinkVersion, and
 * export only names such as __nvJitLinkCreate_12_1, which also reveal the release. */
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
    if (!handle)
        return false;
    if (linker.version) {
        if (!library_bind(handle, "nvJitLink", library, symbols, error))
            return false;
        linker.version(&linker.release.major, &linker.release.minor);
    } else if (!bind_early_release(handle, library, error)) {
        return false;
    }
    snprintf(info->title, sizeof info->title, "nvJitLink %u.%u", linker.release.major,
             linker.release.minor);
    /* nvJitLink's own cache lives in the GPU driver, which every link would try to load. Turn that
     * cache off, if this release has the option. */
    void *probe = NULL;
    if (linker.create(&probe, 2, (const char *[]){"-arch=sm_80", "-no-cache"}) ==
        NVJITLINK_SUCCESS) {
        linker.own_options = 1;
        linker.destroy(&probe);
    }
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
    size_t size = input->data.size;
    if (type == INPUT_PTX && input->data.data[size - 1] != '\0')
        size++;
    const char *name = NULL;
    if (input->name.data)
        name = xstring(input->name);
    /* The copy is aligned, as ELF needs, and ends with a NUL, as PTX needs. */
    return linker.add(handle, type, xstring(input->data), size, name);
}

/* Returns a message if `input` is from a newer CUDA release than the linker, or is for another
 * target; and otherwise NULL. nvJitLink's log says only "bad input" or "may need newer version". */
static char *explain_input(const struct link_input *input, struct span target)
{
    struct release compiled_by = cuda_release_of(input->data);
    unsigned architecture = cubin_architecture(input->data);
    struct span digits = target;
    span_cut(&digits, '_');
    if (release_is_newer(compiled_by, linker.release))
        return xformat("%.*s was compiled by CUDA %u.%u, but the linker is nvJitLink %u.%u; set "
                       "WARMJIT_NVJITLINK to one that is at least as new",
                       SPAN_ARG(input->name), compiled_by.major, compiled_by.minor,
                       linker.release.major, linker.release.minor);
    if (architecture && architecture != strtoul(xstring(digits), NULL, 10))
        return xformat("%.*s was compiled for sm_%u, not %.*s", SPAN_ARG(input->name), architecture,
                       SPAN_ARG(target));
    return NULL;
}

/* Sets the verdict and the message of a failed link. `culprit` is the input that nvJitLink has
 * refused, or NULL. Returns false with `error` if the failure may be the fault of this process,
 * and not of the request. */
static bool classify_failure(const struct request *request, const struct link_input *culprit,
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
    /* nvJitLink examines some inputs only when it completes the link, and then names no culprit. */
    for (size_t i = 0; i < request->inputs.count && !message && !usage; i++)
        if (release_is_newer(cuda_release_of(request->inputs.items[i].data), linker.release))
            message = explain_input(&request->inputs.items[i], target);
    result->verdict = usage ? VERDICT_USAGE : VERDICT_SOURCE;
    result->message = span_of(message);
    if (status == NVJITLINK_ERROR_THREADPOOL || span_contains(result->log, "out of memory") ||
        span_contains(result->log, "allocation failure"))
        return error_set(error, ERROR_HANDBACK, "nvJitLink ran out of memory or threads");
    return true;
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
    const char **options = strings_of(request->options, linker.own_options);
    if (linker.own_options)
        options[0] = "-no-cache";

    void *handle = NULL;
    const struct link_input *culprit = NULL;
    int status =
        linker.create(&handle, (uint32_t)request->options.count + linker.own_options, options);
    for (const struct link_input *input = request->inputs.items; input < end && !status; input++) {
        status = add_input(handle, input);
        if (status != NVJITLINK_SUCCESS)
            culprit = input;
    }
    if (status == NVJITLINK_SUCCESS)
        status = linker.complete(handle);
    *result = (struct result){.status = status,
                              .log = getter_fetch_text(&linker.error_log, handle),
                              .info_log = getter_fetch_text(&linker.info_log, handle)};
    if (status != NVJITLINK_SUCCESS)
        return classify_failure(request, culprit, result, error);
    /* A link produces only a cubin or only PTX. Asking for the other adds an error to the log, so
     * the log was fetched first. */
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
    if (linker.create(&handle, 1U + linker.own_options,
                      (const char *[]){"-arch=sm_80", "-no-cache"}) == NVJITLINK_SUCCESS) {
        if (linker.add(handle, INPUT_PTX, ptx, sizeof ptx, "warm-up") == NVJITLINK_SUCCESS)
            linker.complete(handle);
        linker.destroy(&handle);
    }
    return true;
}

const struct backend nvjitlink_backend = {.load = load, .warm_up = warm_up, .link = link_inputs};
