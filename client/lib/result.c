#include "client/lib/result.h"

#include <stdlib.h>

#include "client/lib/result_copy.h"
#include "common/clock.h"

_Static_assert((int)WJ_OUTPUT_TEXT == OUTPUT_TEXT && (int)WJ_CACHE_BYPASS == OUTCOME_BYPASS,
               "the public enums mirror the protocol's");

struct wj_result {
    wj_status status;
    bool answered; /* a compiler answered; otherwise `answer` holds only a message */
    enum outcome outcome;
    int64_t compile_time;
    struct span warning;
    struct result answer; /* every span is followed by a NUL */
    bool was_recompiled;
};

/* Shared by every caller that runs out of memory, and never freed. */
static wj_result no_memory = {WJ_ERROR_MEMORY, .outcome = OUTCOME_BYPASS,
                              .answer.message = {"out of memory", 13}};

/* Packs the data that `result` points to, leaving room for the struct at the start of `block`.
 * Returns the size of the whole. With a NULL `block`, only measures. */
static size_t pack_contents(wj_result *result, void *block)
{
    struct packing packing = {block, sizeof *result};
    pack_span(&packing, &result->warning);
    pack_result(&packing, &result->answer);
    return packing.size;
}

/* Returns a deep copy of `model` in a single allocation. */
static wj_result *duplicate(wj_result *model)
{
    wj_result *result = malloc(pack_contents(model, NULL));
    if (!result)
        return &no_memory;
    *result = *model;
    pack_contents(result, result);
    return result;
}

wj_result *result_of_answer(const struct result *result, enum outcome outcome, int64_t compile_time,
                            const char *warning)
{
    static const wj_status statuses[] = {[VERDICT_OK] = WJ_OK,
                                         [VERDICT_SOURCE] = WJ_ERROR_COMPILE,
                                         [VERDICT_USAGE] = WJ_ERROR_USAGE};
    return duplicate(&(wj_result){statuses[result->verdict], true, outcome, compile_time,
                                  span_of(warning), .answer = *result});
}

wj_result *result_of_failure(wj_status status, const char *message, const char *warning)
{
    return duplicate(&(wj_result){status, false, OUTCOME_BYPASS, 0, span_of(warning),
                                  .answer = {.message = span_of(message)}});
}

wj_result *result_of_error(const struct error *error, const char *warning)
{
    wj_status status = WJ_ERROR_SERVICE;
    if (error->kind == ERROR_INVALID)
        status = WJ_ERROR_USAGE;
    else if (error->kind == ERROR_TOOLCHAIN)
        status = WJ_ERROR_TOOLCHAIN;
    return result_of_failure(status, error->text, warning);
}

wj_result *result_of_claim(void)
{
    return duplicate(&(wj_result){WJ_OK, .outcome = OUTCOME_MISS});
}

wj_result *result_of_no_memory(void)
{
    return &no_memory;
}

const struct result *result_answer(const wj_result *result)
{
    if (!result->answered)
        return NULL;
    return &result->answer;
}

int64_t result_spared_time(const wj_result *result)
{
    bool is_shared = result->outcome == OUTCOME_HIT || result->outcome == OUTCOME_JOINED;
    if (!is_shared || result->was_recompiled)
        return 0;
    return result->compile_time;
}

void result_note_recompiled(wj_result *result)
{
    result->was_recompiled = true;
}

int64_t result_compile_time(const wj_result *result)
{
    return result->compile_time;
}

void result_advise(const struct compiler *compiler, struct error *error)
{
    error_set(error, error->kind, "%s; set %s to the path of %s", error->text,
              setting_name(compiler->library_setting), compiler->library_names[0]);
}

void wj_result_free(wj_result *result)
{
    if (result != &no_memory)
        free(result);
}

/* wj_wait() returns NULL at a timeout, so every getter treats NULL as a result that has timed
 * out. */
static const wj_result *or_timeout(const wj_result *result)
{
    static const wj_result timeout = {WJ_ERROR_TIMEOUT, .outcome = OUTCOME_BYPASS,
                                      .answer.message = {"timed out", 9}};
    if (!result)
        return &timeout;
    return result;
}

static const char *text_or(struct span text, const char *otherwise)
{
    if (!text.size)
        return otherwise;
    return text.data;
}

wj_status wj_result_status(const wj_result *result)
{
    return or_timeout(result)->status;
}

const char *wj_result_message(const wj_result *result)
{
    static const char *const plain[] = {
        [VERDICT_OK] = "",
        [VERDICT_SOURCE] = "the code does not compile or link",
        [VERDICT_USAGE] = "the compiler refused an option",
    };
    const struct result *answer = &or_timeout(result)->answer;
    return text_or(answer->message, plain[answer->verdict]);
}

const char *wj_result_warning(const wj_result *result)
{
    return text_or(or_timeout(result)->warning, "");
}

const char *wj_result_log(const wj_result *result)
{
    return text_or(or_timeout(result)->answer.log, "");
}

const char *wj_result_info_log(const wj_result *result)
{
    return text_or(or_timeout(result)->answer.info_log, "");
}

const char *wj_result_printed(const wj_result *result)
{
    return text_or(or_timeout(result)->answer.printed, "");
}

int wj_result_compiler_status(const wj_result *result)
{
    if (!or_timeout(result)->answered)
        return -1;
    return result->answer.status;
}

wj_cache wj_result_cache(const wj_result *result)
{
    return (wj_cache)or_timeout(result)->outcome;
}

double wj_result_compile_seconds(const wj_result *result)
{
    return (double)or_timeout(result)->compile_time / (double)SECOND;
}

const void *wj_result_output(const wj_result *result, wj_output output, size_t *size)
{
    struct span bytes = {0};
    if ((unsigned)output < OUTPUT_COUNT)
        bytes = or_timeout(result)->answer.outputs[output];
    if (size)
        *size = bytes.size;
    return bytes.data;
}

const void *wj_result_code(const wj_result *result, size_t *size)
{
    const void *code = NULL;
    for (unsigned kind = 0; kind < OUTPUT_COUNT && !code; kind++)
        code = wj_result_output(result, (wj_output)kind, size);
    return code;
}

const char *wj_result_lowered_name(const wj_result *result, size_t index)
{
    struct spans names = or_timeout(result)->answer.lowered;
    if (index >= names.count)
        return NULL;
    return names.items[index].data;
}
