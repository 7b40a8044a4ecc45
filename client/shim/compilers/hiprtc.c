/* Describes hiprtc to the shim, and handles its calls for links. */
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>

#include "client/shim/compile.h"
#include "client/shim/compilers/hiprtc_functions.h"
#include "client/shim/getters.h"
#include "client/shim/link.h"
#include "client/shim/real_dlsym.h"
#include "client/shim/service.h"
#include "client/shim/vendor.h"

enum { HIPRTC_JIT_INPUT_LLVM_BITCODE = 100 };

/* Asks the program's HIP runtime for the current GPU's target. Fails if the program has not loaded
 * the runtime, or has no GPU. */
static bool device_target(char target[NAME_MAX])
{
    static const char *const names[] = {"libamdhip64.so", "libamdhip64.so.7", "libamdhip64.so.6"};
    void *runtime = NULL;
    for (size_t i = 0; i < COUNT_OF(names) && !runtime; i++)
        runtime = dlopen(names[i], RTLD_LAZY | RTLD_NOLOAD);
    if (!runtime)
        return false;
    int (*current)(int *) = __extension__(int (*)(int *)) real_dlsym(runtime, "hipGetDevice");
    int (*describe)(void *, int) =
        __extension__(int (*)(void *, int)) real_dlsym(runtime, "hipGetDevicePropertiesR0600");
    /* The offset of gcnArchName in the R0600 version of hipDeviceProp_t, whose layout is frozen. */
    enum { PROPERTIES_SIZE = 4096, TARGET_OFFSET = 1160 };
    _Alignas(max_align_t) char properties[PROPERTIES_SIZE] = {0};
    int device;
    bool known = current && describe && current(&device) == 0 && describe(properties, device) == 0;
    dlclose(runtime);
    snprintf(target, NAME_MAX, "%.*s", NAME_MAX - 1, properties + TARGET_OFFSET);
    return known && span_starts(span_of(target), span_of("gfx"));
}

/* Without a target option, hiprtc asks the GPU. The daemon never touches a GPU, so the shim asks
 * here, and names the target in the request. */
static void name_target(struct tracked_handle *tracked, size_t count)
{
    char target[NAME_MAX];
    for (size_t i = 0; i < count; i++)
        if (strstr(tracked->options[i], "--offload-arch=") ||
            strstr(tracked->options[i], "--gpu-architecture="))
            return;
    if (device_target(target))
        wj_request_set_arch(tracked->request, target);
    else
        tracked_bypass(tracked, "the program names no target, and has no GPU");
}

/* (count, options, values, state *) */
static intptr_t handle_hiplink_create(struct intercepted_call *call)
{
    intptr_t status = call_forward(call);
    if (!succeeded(status))
        return status;
    struct tracked_handle *tracked =
        tracked_add(*(void **)call->arguments[3], call, wj_request_new_link());
    if (tracked && as_int(call->arguments[0]))
        tracked_bypass(tracked, "the link has hiprtcJIT options, which can point into the program");
    return status;
}

/* Only bitcode is served, so any other `type` makes the link a bypass. Returns whether the input is
 * to go into the request. `tracked` may be NULL. */
static bool accept_input(struct tracked_handle *tracked, argument type)
{
    if (tracked && as_int(type) != HIPRTC_JIT_INPUT_LLVM_BITCODE)
        tracked_bypass(tracked, "an input is a bundle");
    return tracked && !tracked->bypass_reason;
}

/* (state, type, data, size, name, ...) */
static intptr_t handle_hiplink_add_data(struct intercepted_call *call)
{
    intptr_t status;
    struct tracked_handle *tracked = link_add(call, &status);
    if (accept_input(tracked, call->arguments[1]))
        wj_request_add_input(tracked->request, call->arguments[4], call->arguments[2],
                             (size_t)call->arguments[3]);
    return status;
}

/* (state, type, path, ...) */
static intptr_t handle_hiplink_add_file(struct intercepted_call *call)
{
    intptr_t status;
    struct tracked_handle *tracked = link_add(call, &status);
    if (accept_input(tracked, call->arguments[1]))
        link_add_file(tracked, call->arguments[2]);
    return status;
}

/* (state, code *, size *) */
static intptr_t handle_hiplink_complete(struct intercepted_call *call)
{
    static struct span discarded; /* receives the answer if the deferred link is run after all */
    struct tracked_handle *tracked = tracked_find(call->arguments[0]);
    char target[NAME_MAX];
    if (!tracked || tracked->finished || !call->arguments[1] || !call->arguments[2])
        return handle_unknown(call);
    if (device_target(target))
        wj_request_set_arch(tracked->request, target);
    else
        tracked_bypass(tracked, "the program has no GPU to link for");
    struct intercepted_call later = *call;
    later.arguments[1] = &discarded.data;
    later.arguments[2] = &discarded.size;
    enum service service = service_request(tracked, &later);
    if (service != SERVED)
        return service_answer(tracked, service, call, 0);
    *(const void **)call->arguments[1] = wj_result_code(tracked->result, call->arguments[2]);
    return 0;
}

/* (state) */
static intptr_t handle_hiplink_destroy(struct intercepted_call *call)
{
    tracked_remove(call->arguments[0]);
    return call_forward(call);
}

const struct vendor hiprtc_vendor = {
    .compiler = &hiprtc_compiler,
    .prefix = HIPRTC_PREFIX,
    .intercepts = (const struct intercept[]){HIPRTC_FUNCTIONS(INTERCEPT){0}},
    /* Before ROCm 7, the runtime has hiprtc's functions too. */
    .file_names = STRINGS("libhiprtc", "libamdhip64"),
    .internal_error = HIPRTC_INTERNAL_ERROR,
    .loads_companion_late = true, /* comgr */
    .complete_request = name_target,
};
