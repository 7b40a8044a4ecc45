#include "client/shim/core.h"

#include "client/program/serve.h"
#include "client/shim/sighted.h"
#include "client/shim/thunks.h"
#include "client/shim/tracked_handles.h"
#include "client/shim/vendors.h"

static bool is_intercepted(const char *name)
{
    const struct vendor *vendor;
    return vendors_find_intercept(name, &vendor);
}

static const void *creator_of(const void *handle)
{
    const struct tracked_handle *tracked = tracked_find(handle);
    if (!tracked)
        return NULL;
    return __extension__(const void *) tracked->creator;
}

static intptr_t handle_call(struct intercepted_call *call)
{
    call->intercept = vendors_find_intercept(call->name, &call->vendor);
    return call->intercept->handle(call);
}

const struct shim_core warmjitCore = {
    .release = WARMJIT_VERSION,
    .is_intercepted = is_intercepted,
    .thunk_for = thunk_for,
    .creator_of = creator_of,
    .handle = handle_call,
    .sighted = sighted_library,
    .serve_program = program_serve,
    .serve_hipcc = program_serve_hipcc,
};
