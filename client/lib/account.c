#include "client/lib/account.h"

#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "client/lib/admin_call.h"
#include "client/lib/result.h"
#include "client/lib/verify.h"

static void print_warning(const char *text, const char *more)
{
    dprintf(STDERR_FILENO, "warmjit: %s%s\n", text, more);
}

/* Set while the last attempt to reach the daemon has failed. Bypasses are then not reported to the
 * daemon, so that the program does not wait for a timeout on each bypass. */
static atomic_bool daemon_is_unreachable;

static void report_bypass_to_daemon(const struct request *request, const char *reason)
{
    bool disabled = false;
    struct error error;
    if (daemon_is_unreachable || !setting_flag(SETTING_DISABLE, &disabled, &error) || disabled)
        return;
    struct admin_call admin;
    struct writer note = {0};
    frame_begin(&note, "bypass", 1);
    struct span name = request_own_name(request);
    if (name.size)
        put_bytes(put_key(&note, "name"), name);
    else
        put_bytes(put_key(&note, "name"), span_of(kernel_names_find(request, NULL).text));
    put_bytes(put_key(&note, "reason"), span_of(reason));
    const bool may_start_daemon = true;
    daemon_is_unreachable = !admin_call_make(&admin, &note, may_start_daemon, &error);
    admin_call_end(&admin);
}

void account_for_unused_answer(struct logged_request *logged, const char *reason)
{
    request_log_bypass(logged, reason);
}

void account_for_bypass(struct logged_request *logged, const struct request *request,
                        const char *reason)
{
    request_log_begin(logged, request);
    request_log_bypass(logged, reason);
    report_bypass_to_daemon(request, reason);
}

bool account_for_no_answer(struct logged_request *logged, const wj_result *result)
{
    static atomic_bool warned;
    const char *warning = wj_result_warning(result);
    if (wj_result_status(result) == WJ_ERROR_SERVICE) {
        /* The library attaches a warning only if compiling without the daemon is allowed. */
        if (!*warning) {
            print_warning(wj_result_message(result), " (WARMJIT_STRICT is on)");
            return false;
        }
        daemon_is_unreachable = true;
        if (!atomic_exchange(&warned, true))
            print_warning("compiling without the daemon: ", warning);
    }
    if (*warning)
        request_log_bypass(logged, warning);
    else
        request_log_bypass(logged, wj_result_message(result));
    return true;
}

void account_for_answer(const struct logged_request *logged, const wj_result *result)
{
    static atomic_bool warned;
    const char *warning = wj_result_warning(result);
    /* Every failed verification is printed, but only the first of any other warnings. */
    bool failed_verification = span_starts(span_of(warning), span_of(VERIFY_FAILED));
    if (failed_verification || (*warning && !atomic_exchange(&warned, true)))
        print_warning(warning, "");
    request_log_served(logged, result);
    daemon_is_unreachable = false;
}
