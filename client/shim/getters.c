#include "client/shim/getters.h"

#include <stdio.h>

#include "client/lib/result.h"
#include "client/shim/service.h"
#include "client/shim/vendor.h"

intptr_t handle_unknown(struct intercepted_call *call)
{
    struct tracked_handle *tracked = tracked_find(call->arguments[0]);
    if (tracked && !tracked->finished) {
        char reason[256];
        snprintf(reason, sizeof reason, "the program called %s, which the daemon cannot do for it",
                 call->name);
        tracked_bypass(tracked, reason);
    } else if (tracked) {
        service_run_deferred(tracked, call->name);
    }
    return call_forward(call);
}

intptr_t handle_destroy(struct intercepted_call *call)
{
    void **handle = call->arguments[0];
    if (handle)
        tracked_remove(*handle);
    return call_forward(call);
}

/* Sets `bytes` to exactly what the real library's getter would copy, from the daemon's result.
 * Returns false if the real library must answer instead. */
static bool find_item(const struct intercepted_call *call, struct span *bytes)
{
    struct tracked_handle *tracked = tracked_find(call->arguments[0]);
    if (!tracked || !tracked->deferred)
        return false;
    const struct result *answer = result_answer(tracked->result);
    int item = call->intercept->item;
    bool is_log = item >= ITEM_LOG;
    if (item == ITEM_LOG)
        *bytes = answer->log;
    else if (item == ITEM_INFO_LOG)
        *bytes = answer->info_log;
    else
        *bytes = answer->outputs[item];
    /* Most getters treat a missing output just like a program that was never compiled, so the real
     * library can answer without compiling. A NULL argument, or a getter that logs, is different.
     */
    if (!call->arguments[1] ||
        (!bytes->size && !is_log && tracked->vendor->logs_absent_outputs & 1U << item))
        service_run_deferred(tracked, call->name);
    if (!bytes->size || !tracked->deferred)
        return false;
    if (is_log && tracked->vendor->log_size_counts_nul)
        bytes->size++;
    return true;
}

intptr_t handle_get_size(struct intercepted_call *call)
{
    struct span bytes;
    if (!find_item(call, &bytes))
        return call_forward(call);
    *(size_t *)call->arguments[1] = bytes.size;
    return 0;
}

intptr_t handle_get(struct intercepted_call *call)
{
    struct span bytes;
    if (!find_item(call, &bytes))
        return call_forward(call);
    memcpy(call->arguments[1], bytes.data, bytes.size);
    return 0;
}
