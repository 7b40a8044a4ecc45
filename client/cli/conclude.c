#include "client/cli/conclude.h"

#include <unistd.h>

#include "client/cli/encoding_hint.h"
#include "client/cli/print.h"
#include "client/lib/result.h"
#include "client/lib/verify.h"
#include "common/clock.h"
#include "common/files.h"

static void print_as_json(const struct invocation *call, const wj_result *result, struct span log,
                          const char *message)
{
    json_t *lowered = json_object();
    for (size_t i = 0, index = 0; i < call->item_count; i++) {
        if (call->items[i].option != OPTION_EXPRESSION)
            continue;
        const char *name = wj_result_lowered_name(result, index++);
        json_t *expression = json_of_text(span_of(call->items[i].value));
        if (name)
            json_object_set_new(lowered, json_string_value(expression),
                                json_of_text(span_of(name)));
        json_decref(expression);
    }
    double spared_seconds = 0;
    double saved_seconds = 0;
    const struct result *answer = result_answer(result);
    if (answer) {
        spared_seconds = (double)answer->spared_time / (double)SECOND;
        saved_seconds = (double)answer->saved_time / (double)SECOND;
    }
    print_json(json_pack("{s:b, s:s, s:o, s:o, s:o, s:f, s:f, s:f}", "ok", !*message, "cache",
                         outcome_name((enum outcome)wj_result_cache(result)), "log",
                         json_of_text(log), "lowered", lowered, "message",
                         json_of_text(span_of(message)), "compile_seconds",
                         wj_result_compile_seconds(result), "spared_seconds", spared_seconds,
                         "saved_seconds", saved_seconds));
}

/* Writes the result's code where -o says. Fails if the user asked for code and there is none. */
static bool write_output(const struct invocation *call, const wj_result *result,
                         struct error *error)
{
    struct span code;
    code.data = wj_result_code(result, &code.size);
    if (!code.data && !call->view && (call->out || call->emit >= 0)) {
        const char *wanted = "code";
        if (call->emit >= 0)
            wanted = output_name((enum output_kind)call->emit);
        return error_set(error, ERROR_INVALID, "the compiler makes no %s for %s with these options",
                         wanted, call->arch);
    }
    if (!call->out)
        return true;
    if (code.data && code.data == wj_result_output(result, WJ_OUTPUT_PTX, NULL))
        code.size = strnlen(code.data, code.size); /* a text file does not end with a NUL */
    bool written;
    if (strcmp(call->out, "-") == 0)
        written = print_lines(STDOUT_FILENO, code);
    else
        written = file_replace(call->out, code);
    if (!written)
        return error_errno(error, ERROR_INVALID, "cannot write %s", call->out);
    return true;
}

static enum exit_status exit_status_of(wj_status status)
{
    switch (status) {
    case WJ_OK:
        return EXIT_DONE;
    case WJ_ERROR_COMPILE:
        return EXIT_SOURCE;
    case WJ_ERROR_USAGE:
        return EXIT_USAGE;
    default:
        return EXIT_SERVICE;
    }
}

static void print_warning(const wj_result *result)
{
    const char *warning = wj_result_warning(result);
    if (!*warning)
        return;
    bool without_daemon = wj_result_cache(result) == WJ_CACHE_BYPASS &&
                          !span_starts(span_of(warning), span_of(VERIFY_FAILED));
    if (without_daemon)
        complain(EXIT_DONE, "compiling without the daemon: %s", warning);
    else
        complain(EXIT_DONE, "%s", warning);
}

int conclude(const struct invocation *call, wj_result *result, struct error *error)
{
    if (!result)
        result = result_of_error(error, NULL);
    const struct result *answer = result_answer(result);
    const char *message = wj_result_message(result);
    enum exit_status status = exit_status_of(wj_result_status(result));
    print_warning(result);

    struct buffer log = {0};
    buffer_printf(&log, "%s%s%s", wj_result_printed(result), wj_result_log(result),
                  wj_result_info_log(result));
    /* The compiler's log normally explains a failure, and needs no message after it. For a usage
     * error that warmjit has its own message for, that message replaces the log. */
    bool has_message = !answer || answer->message.size || !*wj_result_log(result);
    if (!has_message || status != EXIT_USAGE)
        print_lines(STDERR_FILENO, buffer_span(&log));
    if (status == EXIT_SOURCE)
        hint_encoding(buffer_span(&log));
    if (status == EXIT_DONE && !write_output(call, result, error)) {
        message = error->text;
        has_message = true;
        status = EXIT_USAGE;
    }
    if (status != EXIT_DONE && has_message)
        complain(status, "%s", message);
    if (call->json && !(call->out && strcmp(call->out, "-") == 0))
        print_as_json(call, result, buffer_span(&log), message);
    buffer_free(&log);
    wj_result_free(result);
    return (int)status;
}
