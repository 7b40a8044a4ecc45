/* The functions of nvJitLink that the shim intercepts. */
#include "client/shim/exports.h"
#include "client/shim/link.h"
#include "client/shim/service.h"

#define THIS_VENDOR nvjitlink_vendor

enum { NVJITLINK_ERROR_INTERNAL = 6 };

/* (handle *, count, options) */
static intptr_t handle_nvjitlink_create(struct intercepted_call *call)
{
    intptr_t status = call_forward(call);
    if (!succeeded(status))
        return status;
    const char *const *options = call->arguments[2];
    wj_request *request = wj_request_new_link();
    for (int i = 0; i < as_int(call->arguments[1]); i++)
        wj_request_add_option(request, options[i]);
    tracked_add(*(void **)call->arguments[0], call, request);
    return status;
}

/* (handle, type, data, size, name) */
static intptr_t handle_nvjitlink_add_data(struct intercepted_call *call)
{
    intptr_t status;
    struct tracked_handle *tracked = link_add(call, &status);
    if (tracked)
        wj_request_add_input(tracked->request, call->arguments[4], call->arguments[2],
                             (size_t)call->arguments[3]);
    return status;
}

/* (handle, type, path) */
static intptr_t handle_nvjitlink_add_file(struct intercepted_call *call)
{
    intptr_t status;
    struct tracked_handle *tracked = link_add(call, &status);
    if (tracked)
        link_add_file(tracked, call->arguments[2]);
    return status;
}

/* (handle) */
static intptr_t handle_nvjitlink_complete(struct intercepted_call *call)
{
    struct tracked_handle *tracked = tracked_find(call->arguments[0]);
    if (!tracked || tracked->finished)
        return handle_unknown(call);
    return service_answer(tracked, service_request(tracked, call), call, 0);
}

#define FUNCTIONS(X)                                     \
    X(nvJitLinkCreate, handle_nvjitlink_create, 0)       \
    X(nvJitLinkDestroy, handle_destroy, 0)               \
    X(nvJitLinkAddData, handle_nvjitlink_add_data, 0)    \
    X(nvJitLinkAddFile, handle_nvjitlink_add_file, 0)    \
    X(nvJitLinkComplete, handle_nvjitlink_complete, 0)   \
    GETTERS(X, nvJitLinkGetLinkedCubin, WJ_OUTPUT_CUBIN) \
    GETTERS(X, nvJitLinkGetLinkedPtx, WJ_OUTPUT_PTX)     \
    GETTERS(X, nvJitLinkGetErrorLog, ITEM_LOG)           \
    GETTERS(X, nvJitLinkGetInfoLog, ITEM_INFO_LOG)       \
    X(nvJitLinkGetLinkedLTOIRSize, handle_unknown, 0)    \
    X(nvJitLinkGetLinkedLTOIR, handle_unknown, 0)

/* nvJitLink.h renames each function after the toolkit's release, as in __nvJitLinkCreate_12_4. */
/* clang-format off */
#define EXPORT_MINOR(name, major, minor) EXPORT(__##name##_##major##_##minor, , )
#define EXPORT_MAJOR(name, major)                                                                  \
    EXPORT_MINOR(name, major, 0) EXPORT_MINOR(name, major, 1) EXPORT_MINOR(name, major, 2)         \
    EXPORT_MINOR(name, major, 3) EXPORT_MINOR(name, major, 4) EXPORT_MINOR(name, major, 5)         \
    EXPORT_MINOR(name, major, 6) EXPORT_MINOR(name, major, 7) EXPORT_MINOR(name, major, 8)         \
    EXPORT_MINOR(name, major, 9)
#define EXPORT_VERSIONS(name, handler, item) EXPORT_MAJOR(name, 12) EXPORT_MAJOR(name, 13)
/* clang-format on */

FUNCTIONS(EXPORT)
FUNCTIONS(EXPORT_VERSIONS)

const struct vendor nvjitlink_vendor = {
    .compiler = &nvjitlink_compiler,
    .prefix = "nvJitLink",
    .intercepts = (const struct intercept[]){FUNCTIONS(INTERCEPT){0}},
    .file_names = STRINGS("libnvJitLink"),
    .has_versioned_names = true,
    .internal_error = NVJITLINK_ERROR_INTERNAL,
    .log_size_counts_nul = true,
    .logs_absent_outputs = 1U << WJ_OUTPUT_PTX,
};
