#include "client/shim/account.h"

#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "client/lib/admin_call.h"
#include "client/lib/result.h"
#include "client/lib/tally.h"
#include "client/lib/verify.h"

static void say(const char *text, const char *more)
{
    dprintf(STDERR_FILENO, "warmjit: %s%s\n", text, more);
}

static atomic_bool daemon_is_out;

/* For what the daemon has not heard of, so that `stats` and `explain` show it. */
static void tell_daemon(const struct request *request, const char *reason)
{
    bool disabled = false;
    struct error error;
    if (daemon_is_out || !setting_flag(SETTING_DISABLE, &disabled, &error) || disabled)
        return;
    struct admin_call admin;
    struct writer note = {0};
    frame_begin(&note, "bypass", 1);
    struct span name = request_own_name(request);
    put_bytes(put_key(&note, "name"),
              name.size ? name : span_of(kernel_names_find(request, NULL).text));
    put_bytes(put_key(&note, "reason"), span_of(reason));
    daemon_is_out = !admin_call_make(&admin, &note, true, &error);
    admin_call_end(&admin);
}

void account_for_unused_answer(struct logged_request *logged, const char *reason)
{
    tally_add(TALLY_BYPASS, 0, reason);
    snprintf(logged->reason, sizeof logged->reason, "%s", reason);
}

void account_for_bypass(struct logged_request *logged, const struct request *request,
                        const char *reason)
{
    request_log_begin(logged, request);
    account_for_unused_answer(logged, reason);
    tell_daemon(request, reason);
}

bool account_for_no_answer(struct logged_request *logged, const wj_result *result)
{
    static atomic_bool warned;
    const char *warning = wj_result_warning(result);
    bool out = wj_result_status(result) == WJ_ERROR_SERVICE;
    if (out && !*warning) {
        say(wj_result_message(result), " (WARMJIT_STRICT is on)");
        return false;
    }
    daemon_is_out |= out;
    if (out && !atomic_exchange(&warned, true))
        say("compiling without the daemon: ", warning);
    account_for_unused_answer(logged, *warning ? warning : wj_result_message(result));
    return true;
}

void account_for_answer(const struct logged_request *logged, const wj_result *result)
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
    request_log_end(logged, result);
    daemon_is_out = false;
}
