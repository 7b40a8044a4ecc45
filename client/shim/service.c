#include "client/shim/service.h"

#include <stdio.h>
#include <unistd.h>

#include "client/lib/account.h"
#include "client/lib/builder.h"
#include "client/lib/file_layer.h"
#include "client/lib/result.h"
#include "client/shim/toolchain.h"
#include "client/shim/vendor.h"
#include "common/files.h"
#include "common/skip.h"

static enum service bypass(struct tracked_handle *tracked, const char *reason)
{
    struct request request = tracked->request->fields;
    request.toolchain.compiler = tracked->vendor->compiler;
    account_for_bypass(&tracked->logged, &request, reason);
    return NOT_SERVED;
}

/* Returns why the program cannot be given `answer`, or NULL. A failed link or a refused option
 * leaves the handle in a state that only the real library knows. And a linker may have printed its
 * message already, when the input was added. */
static const char *why_unusable(const wj_request *request, const struct result *answer)
{
    if (request->fields.links && (answer->verdict != VERDICT_OK || answer->printed.size))
        return "the link has errors";
    if (!request->fields.links && answer->verdict == VERDICT_USAGE)
        return "the compiler refuses an option";
    return NULL;
}

static enum service ask_daemon(struct tracked_handle *tracked)
{
    struct error error;
    wj_request *request = tracked->request;
    if (tracked->bypass_reason)
        return bypass(tracked, tracked->bypass_reason);
    const void *creator = __extension__(const void *) tracked->creator;
    if (!file_layer_check(&error) ||
        !toolchain_describe(tracked->vendor, creator, &request->fields.toolchain, &error))
        return bypass(tracked, error.text);
    if (compiler_traits(tracked->vendor->compiler, request->fields.options, (struct spans){0}) &
        TRAIT_ONE_PROCESS)
        return bypass(tracked, "a precompiled header is valid only in the process that made it");
    request->verbatim = true;
    request->logged = &tracked->logged;
    wj_result *result = wj_compile(request, WJ_FOREVER);
    const struct result *answer = result_answer(result);
    if (!answer) {
        bool may_compile = account_for_no_answer(&tracked->logged, result);
        wj_result_free(result);
        if (!may_compile)
            return SERVICE_REFUSED;
        return NOT_SERVED;
    }
    const char *reason = why_unusable(request, answer);
    if (reason) {
        account_for_unused_answer(&tracked->logged, reason);
        wj_result_free(result);
        return NOT_SERVED;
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
    intptr_t answer = call->vendor->internal_error;
    if (service == NOT_SERVED)
        answer = call_forward(call);
    request_log_end(&tracked->logged, NULL);
    return answer;
}

/* NVRTC's private __nvrtcCPEx() creates such handles. The shim does not intercept that function,
 * whose arguments are undocumented, and more than ARGUMENT_LIMIT. */
intptr_t service_bypass_untracked(const struct intercepted_call *call)
{
    const struct compiler *compiler = call->vendor->compiler;
    if (!call->arguments[0] || skip_includes(compiler->name))
        return call_forward(call);
    int saved = errno;
    struct logged_request logged = {0};
    account_for_bypass(&logged, &(struct request){.toolchain.compiler = compiler},
                       "the source was given to a function that the shim does not see, such as "
                       "NVRTC's private __nvrtcCPEx");
    errno = saved;
    intptr_t status = call_forward(call);
    request_log_end(&logged, NULL);
    return status;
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
