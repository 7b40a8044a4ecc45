/* Asking the daemon on a handle's behalf, and accounting for what came of it. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/lib/admin_call.h"
#include "client/lib/builder.h"
#include "client/lib/result.h"
#include "client/lib/tally.h"
#include "client/lib/verify.h"
#include "client/shim/toolchain.h"
#include "client/shim/vendor.h"
#include "common/files.h"

static void say(const char *text, const char *more)
{
    dprintf(STDERR_FILENO, "warmjit: %s%s\n", text, more);
}

static atomic_bool daemon_is_out;

/* For what the daemon has not heard of, so that `stats` and `explain` show it. */
static void tell_daemon(const struct tracked_handle *tracked, const char *reason)
{
    bool disabled = false;
    struct error error;
    if (daemon_is_out || !setting_flag(SETTING_DISABLE, &disabled, &error) || disabled)
        return;
    struct admin_call admin;
    struct writer note = {0};
    frame_begin(&note, "bypass", 1);
    struct span name = request_own_name(&tracked->request->fields);
    put_bytes(put_key(&note, "name"),
              name.size ? name : span_of(kernel_names_find(&tracked->request->fields, NULL).text));
    put_bytes(put_key(&note, "reason"), span_of(reason));
    daemon_is_out = !admin_call_make(&admin, &note, true, &error);
    admin_call_end(&admin);
}

static void count_bypass(struct tracked_handle *tracked, const char *reason)
{
    tally_add(TALLY_BYPASS, 0, reason);
    snprintf(tracked->logged.reason, sizeof tracked->logged.reason, "%s", reason);
}

static enum service bypass(struct tracked_handle *tracked, const char *reason)
{
    struct request request = tracked->request->fields;
    request.toolchain.compiler = tracked->vendor->compiler;
    request_log_begin(&tracked->logged, &request);
    count_bypass(tracked, reason);
    tell_daemon(tracked, reason);
    return NOT_SERVED;
}

/* For a result that holds no answer from the compiler. */
static enum service do_without(struct tracked_handle *tracked, const wj_result *result)
{
    static atomic_bool warned;
    const char *warning = wj_result_warning(result);
    bool out = wj_result_status(result) == WJ_ERROR_SERVICE;
    if (out && !*warning) {
        say(wj_result_message(result), " (WARMJIT_STRICT is on)");
        return SERVICE_REFUSED;
    }
    daemon_is_out |= out;
    if (out && !atomic_exchange(&warned, true))
        say("compiling without the daemon: ", warning);
    count_bypass(tracked, *warning ? warning : wj_result_message(result));
    return NOT_SERVED;
}

static void account(const wj_result *result)
{
    static const enum tally_kind kinds[] = {TALLY_HIT, TALLY_COMPILE, TALLY_JOIN, TALLY_BYPASS};
    static atomic_bool warned;
    const char *warning = wj_result_warning(result);
    if (span_starts(span_of(warning), span_of(VERIFY_FAILED))) {
        say(warning, "");
        tally_add(TALLY_DIFFERENCE, 0, NULL);
    } else if (*warning && !atomic_exchange(&warned, true)) {
        say(warning, "");
    }
    tally_add(kinds[wj_result_cache(result)], result_spared_time(result), warning);
    file_write_fd(STDERR_FILENO, result_answer(result)->printed);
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
        service = do_without(tracked, result);
    } else if (request->fields.links ? answer->verdict != VERDICT_OK || answer->printed.size
                                     : answer->verdict == VERDICT_USAGE) {
        /* These leave the handle in states that only the real library knows. And a linker may have
         * printed its complaint already, as the input was added. */
        count_bypass(tracked, request->fields.links ? "the link has errors"
                                                    : "the compiler refuses an option");
        service = NOT_SERVED;
    }
    if (service != SERVED) {
        wj_result_free(result);
        return service;
    }
    daemon_is_out = false;
    account(result);
    request_log_end(&tracked->logged, result);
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
