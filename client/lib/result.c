#include "client/lib/result.h"

#include <stdlib.h>

#include "client/lib/result_copy.h"
#include "common/clock.h"

_Static_assert((int)WJ_OUTPUT_TEXT == OUTPUT_TEXT && (int)WJ_CACHE_BYPASS == OUTCOME_BYPASS,
               "the public enums mirror the protocol's");

struct wj_result {
    wj_status status;
    enum outcome outcome;
    int64_t compile_time;
    /* Every span here and in `answer` is followed by a NUL. */
    struct span warning;
    struct span message;   /* used if there is no answer */
    struct result *answer; /* NULL unless a compiler answered */
    void *outputs_block;   /* NULL unless the outputs have an allocation of their own */
};

/* Shared by every caller that runs out of memory, and never freed. */
static wj_result no_memory = {WJ_ERROR_MEMORY, .outcome = OUTCOME_BYPASS,
                              .message = {"out of memory", 13}};

/* The start of a result's allocation. The bytes that the spans point to follow. */
struct stored_result {
    wj_result result;
    struct result answer;
};

/* Packs the data that `stored` points to into `block`, and returns the size of the whole
 * allocation. With a NULL `block`, only measures. */
static size_t pack_contents(struct stored_result *stored, void *block)
{
    struct packing packing = {block, sizeof *stored};
    pack_span(&packing, &stored->result.warning);
    pack_span(&packing, &stored->result.message);
    pack_result(&packing, &stored->answer);
    return packing.size;
}

/* Returns a deep copy of `result` and of `answer`, which may be NULL, in a single allocation. */
static wj_result *duplicate(const wj_result *result, const struct result *answer)
{
    struct stored_result model = {.result = *result};
    if (answer)
        model.answer = *answer;
    struct stored_result *stored = malloc(pack_contents(&model, NULL));
    if (!stored)
        return &no_memory;
    *stored = model;
    pack_contents(stored, stored);
    if (answer)
        stored->result.answer = &stored->answer;
    return &stored->result;
}

wj_result *result_of_answer(const struct result *result, enum outcome outcome, int64_t compile_time,
                            const char *warning)
{
    static const wj_status statuses[] = {[VERDICT_OK] = WJ_OK,
                                         [VERDICT_SOURCE] = WJ_ERROR_COMPILE,
                                         [VERDICT_USAGE] = WJ_ERROR_USAGE};
    return duplicate(
        &(wj_result){statuses[result->verdict], outcome, compile_time, .warning = span_of(warning)},
        result);
}

wj_result *result_taking_frame(const struct result *result, enum outcome outcome,
                               int64_t compile_time, const char *warning, struct buffer *frame)
{
    if (!can_pack_outputs_in_place(buffer_span(frame), result->outputs))
        return result_of_answer(result, outcome, compile_time, warning);
    struct result without_outputs = *result;
    memset(without_outputs.outputs, 0, sizeof without_outputs.outputs);
    wj_result *made = result_of_answer(&without_outputs, outcome, compile_time, warning);
    if (!made->answer)
        return made;
    memcpy(made->answer->outputs, result->outputs, sizeof result->outputs);
    pack_outputs(&(struct packing){frame->data, 0}, made->answer->outputs);
    made->outputs_block = frame->data;
    *frame = (struct buffer){0};
    return made;
}

wj_result *result_of_failure(wj_status status, const char *message, const char *warning)
{
    return duplicate(&(wj_result){status, OUTCOME_BYPASS, .warning = span_of(warning),
                                  .message = span_of(message)},
                     NULL);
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
    return duplicate(&(wj_result){WJ_OK, .outcome = OUTCOME_MISS}, NULL);
}

wj_result *result_of_no_memory(void)
{
    return &no_memory;
}

const struct result *result_answer(const wj_result *result)
{
    return result->answer;
}

int64_t result_time_taken(const wj_result *result)
{
    if (!result->answer)
        return result->compile_time;
    return result->compile_time - result->answer->spared_time;
}

void result_note_recompiled(wj_result *result)
{
    if (result->answer)
        result->answer->saved_time = 0;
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
    if (!result || result == &no_memory)
        return;
    free(result->outputs_block);
    free(result);
}

/* wj_wait() returns NULL at a timeout, so every getter treats NULL as a result that has timed
 * out. */
static const wj_result *or_timeout(const wj_result *result)
{
    static const wj_result timeout = {WJ_ERROR_TIMEOUT, .outcome = OUTCOME_BYPASS,
                                      .message = {"timed out", 9}};
    if (!result)
        return &timeout;
    return result;
}

/* Returns the compiler's answer, or an empty answer if there is none. */
static const struct result *answer_or_empty(const wj_result *result)
{
    static struct result empty;
    if (!result || !result->answer)
        return &empty;
    return result->answer;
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
    result = or_timeout(result);
    if (!result->answer)
        return text_or(result->message, "");
    return text_or(result->answer->message, plain[result->answer->verdict]);
}

const char *wj_result_warning(const wj_result *result)
{
    return text_or(or_timeout(result)->warning, "");
}

const char *wj_result_log(const wj_result *result)
{
    return text_or(answer_or_empty(result)->log, "");
}

const char *wj_result_info_log(const wj_result *result)
{
    return text_or(answer_or_empty(result)->info_log, "");
}

const char *wj_result_printed(const wj_result *result)
{
    return text_or(answer_or_empty(result)->printed, "");
}

int wj_result_compiler_status(const wj_result *result)
{
    if (!or_timeout(result)->answer)
        return -1;
    return result->answer->status;
}

wj_cache wj_result_cache(const wj_result *result)
{
    return (wj_cache)or_timeout(result)->outcome;
}

double wj_result_compile_seconds(const wj_result *result)
{
    return (double)result_time_taken(or_timeout(result)) / (double)SECOND;
}

const void *wj_result_output(const wj_result *result, wj_output output, size_t *size)
{
    struct span bytes = {0};
    if ((unsigned)output < OUTPUT_COUNT)
        bytes = answer_or_empty(result)->outputs[output];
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
    struct spans names = answer_or_empty(result)->lowered;
    if (index >= names.count)
        return NULL;
    return names.items[index].data;
}
