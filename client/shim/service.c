#include "client/shim/service.h"

#include <stdio.h>
#include <unistd.h>

#include "client/lib/builder.h"
#include "client/lib/result.h"
#include "client/shim/account.h"
#include "client/shim/toolchain.h"
#include "client/shim/vendor.h"
#include "common/files.h"

static enum service bypass(struct tracked_handle *tracked, const char *reason)
{
    struct request request = tracked->request->fields;
    request.toolchain.compiler = tracked->vendor->compiler;
    account_for_bypass(&tracked->logged, &request, reason);
    return NOT_SERVED;
}

static enum service ask_daemon(struct tracked_handle *tracked)
{
    struct error error;
    wj_request *request = tracked->request;
    if (tracked->bypass_reason)
        return bypass(tracked, tracked->bypass_reason);
    if (!toolchain_describe(tracked, &error))
        return bypass(tracked, error.text);
    request->logged = &tracked->logged;
    wj_result *result = wj_compile(request, WJ_FOREVER);
    const struct result *answer = result_answer(result);
    enum service service = SERVED;
    if (!answer) {
        service = account_for_no_answer(&tracked->logged, result) ? NOT_SERVED : SERVICE_REFUSED;
    } else if (request->fields.links ? answer->verdict != VERDICT_OK || answer->printed.size
                                     : answer->verdict == VERDICT_USAGE) {
        /* These leave the handle in states that only the real library knows. And a linker may have
         * printed its complaint already, as the input was added. */
        account_for_unused_answer(&tracked->logged, request->fields.links
                                                        ? "the link has errors"
                                                        : "the compiler refuses an option");
        service = NOT_SERVED;
    }
    if (service != SERVED) {
        wj_result_free(result);
        return service;
    }
    account_for_answer(&tracked->logged, result);
    file_write_fd(STDERR_FILENO, answer->printed);
    tracked->result = result;
    return SERVED;
}

enum service service_request(struct tracked_handle *tracked, const struct intercepted_call *call)
{
    int saved = errno;
    tracked->finished = true;
    enum service service = ask_daemon(tracked);
    tracked->deferred = service == SERVED;
    tracked->deferred_call = *call;
    errno = saved;
    return service;
}

intptr_t service_answer(const struct tracked_handle *tracked, enum service service,
                        const struct intercepted_call *call, int status)
{
    if (service == SERVED)
        return status;
    intptr_t answer = service == NOT_SERVED ? call_forward(call) : call->vendor->internal_error;
    request_log_end(&tracked->logged, NULL);
    return answer;
}

void service_run_deferred(struct tracked_handle *tracked, const char *name)
{
    if (!tracked->deferred)
        return;
    char reason[256];
    snprintf(reason, sizeof reason,
             "the program called %s in a way that only the real library can answer", name);
    bypass(tracked, reason);
    tracked->deferred = false;
    call_forward(&tracked->deferred_call);
    request_log_end(&tracked->logged, NULL);
}
