/* Describes nvJitLink to the shim, and handles its calls. */
#include "client/shim/compilers/nvjitlink_functions.h"
#include "client/shim/getters.h"
#include "client/shim/link.h"
#include "client/shim/service.h"
#include "client/shim/vendor.h"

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

const struct vendor nvjitlink_vendor = {
    .compiler = &nvjitlink_compiler,
    .prefix = NVJITLINK_PREFIX,
    .intercepts = (const struct intercept[]){NVJITLINK_FUNCTIONS(INTERCEPT){0}},
    .file_names = STRINGS("libnvJitLink"),
    .has_versioned_names = true,
    .internal_error = NVJITLINK_INTERNAL_ERROR,
    .log_size_counts_nul = true,
    .logs_absent_outputs = 1U << WJ_OUTPUT_PTX,
};
