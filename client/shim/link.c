/* The link calls. Inputs go to the real library as well as into the record, since it checks each as
 * it is added. Only the last step, which does the optimising, is left to the daemon. */
#include "client/shim/shim.h"
#include "common/files.h"

enum {
    NVJITLINK_ERROR_INTERNAL = 6,
    HIPRTC_ERROR_INTERNAL_ERROR = 11,
    HIPRTC_JIT_INPUT_LLVM_BITCODE = 100
};

/* Passes the call on. Returns the record if the input is to go into it as well. */
static struct tracked_handle *add(struct call *call, intptr_t *status)
{
    struct tracked_handle *tracked = tracked_find(call->arguments[0]);
    if (tracked)
        service_run_deferred(tracked, call->name);
    *status = call_forward(call);
    if (tracked && !succeeded(*status))
        tracked_bypass(tracked, "the linker refused an input");
    return tracked && !tracked->finished && !tracked->bypass_reason ? tracked : NULL;
}

/* The file may be gone by the time that the link is completed. */
static void add_file(struct tracked_handle *tracked, const char *path)
{
    struct buffer bytes = {0};
    if (file_read(path, &bytes))
        wj_request_add_input(tracked->request, path, bytes.data, bytes.size);
    else
        tracked_bypass(tracked, "an input file cannot be read again");
    buffer_free(&bytes);
}

/* (handle *, count, options) */
intptr_t handle_nvjitlink_create(struct call *call)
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
intptr_t handle_nvjitlink_add_data(struct call *call)
{
    intptr_t status;
    struct tracked_handle *tracked = add(call, &status);
    if (tracked)
        wj_request_add_input(tracked->request, call->arguments[4], call->arguments[2],
                             (size_t)call->arguments[3]);
    return status;
}

/* (handle, type, path) */
intptr_t handle_nvjitlink_add_file(struct call *call)
{
    intptr_t status;
    struct tracked_handle *tracked = add(call, &status);
    if (tracked)
        add_file(tracked, call->arguments[2]);
    return status;
}

/* (handle) */
intptr_t handle_nvjitlink_complete(struct call *call)
{
    struct tracked_handle *tracked = tracked_find(call->arguments[0]);
    if (!tracked || tracked->finished)
        return handle_unknown(call);
    enum service service = service_request(tracked, call);
    return service == SERVED       ? 0
           : service == NOT_SERVED ? call_forward(call)
                                   : NVJITLINK_ERROR_INTERNAL;
}

/* (count, options, values, state *) */
intptr_t handle_hiplink_create(struct call *call)
{
    intptr_t status = call_forward(call);
    struct tracked_handle *tracked =
        succeeded(status) ? tracked_add(*(void **)call->arguments[3], call, wj_request_new_link())
                          : NULL;
    if (tracked && as_int(call->arguments[0]))
        tracked_bypass(tracked, "the link has hiprtcJIT options, which can point into the program");
    return status;
}

static bool is_bitcode(struct tracked_handle *tracked, word type)
{
    if (tracked && as_int(type) != HIPRTC_JIT_INPUT_LLVM_BITCODE)
        tracked_bypass(tracked, "an input is a bundle");
    return tracked && !tracked->bypass_reason;
}

/* (state, type, data, size, name, ...) */
intptr_t handle_hiplink_add_data(struct call *call)
{
    intptr_t status;
    struct tracked_handle *tracked = add(call, &status);
    if (is_bitcode(tracked, call->arguments[1]))
        wj_request_add_input(tracked->request, call->arguments[4], call->arguments[2],
                             (size_t)call->arguments[3]);
    return status;
}

/* (state, type, path, ...) */
intptr_t handle_hiplink_add_file(struct call *call)
{
    intptr_t status;
    struct tracked_handle *tracked = add(call, &status);
    if (is_bitcode(tracked, call->arguments[1]))
        add_file(tracked, call->arguments[2]);
    return status;
}

/* (state, code *, size *) */
intptr_t handle_hiplink_complete(struct call *call)
{
    static struct span discarded; /* where a link that is done after all puts its answer */
    struct tracked_handle *tracked = tracked_find(call->arguments[0]);
    char target[NAME_MAX];
    if (!tracked || tracked->finished || !call->arguments[1] || !call->arguments[2])
        return handle_unknown(call);
    if (device_target(target))
        wj_request_set_arch(tracked->request, target);
    else
        tracked_bypass(tracked, "the program has no GPU to link for");
    struct call later = *call;
    later.arguments[1] = &discarded.data;
    later.arguments[2] = &discarded.size;
    enum service service = service_request(tracked, &later);
    if (service != SERVED)
        return service == NOT_SERVED ? call_forward(call) : HIPRTC_ERROR_INTERNAL_ERROR;
    *(const void **)call->arguments[1] = wj_result_code(tracked->result, call->arguments[2]);
    return 0;
}

/* (state) */
intptr_t handle_hiplink_destroy(struct call *call)
{
    tracked_remove(call->arguments[0]);
    return call_forward(call);
}
