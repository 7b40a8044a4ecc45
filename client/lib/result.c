#include "client/lib/result.h"

#include <stdlib.h>

#include "common/clock.h"

_Static_assert((int)WJ_OUTPUT_TEXT == OUTPUT_TEXT && (int)WJ_CACHE_BYPASS == OUTCOME_BYPASS,
               "the public enums mirror the protocol's");

struct wj_result {
    wj_status status;
    bool answered; /* by a compiler; otherwise `answer` holds only the message */
    enum outcome outcome;
    int64_t compile_time;
    struct span warning;
    struct result answer; /* each of its spans ends with a NUL */
    bool was_recompiled;
};

static wj_result no_memory = {WJ_ERROR_MEMORY, .outcome = OUTCOME_BYPASS,
                              .answer.message = {"out of memory", 13}};

/* With no `base`, it only measures. */
struct layout {
    char *base;
    size_t size;
};

static void *take(struct layout *layout, size_t size)
{
    enum { ALIGNMENT = _Alignof(max_align_t) };
    void *room = layout->base ? layout->base + layout->size : NULL;
    layout->size += (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return room;
}

static struct span place(struct layout *layout, struct span bytes)
{
    char *room = bytes.size ? take(layout, bytes.size + 1) : NULL;
    if (room)
        *(char *)mempcpy(room, bytes.data, bytes.size) = '\0';
    return (struct span){room, bytes.size};
}

static struct spans place_list(struct layout *layout, struct spans list)
{
    struct span *items = take(layout, list.count * sizeof *items);
    for (size_t i = 0; i < list.count; i++) {
        struct span item = place(layout, list.items[i]);
        if (items)
            items[i] = item.size ? item : span_of("");
    }
    return (struct spans){items, list.count};
}

static struct named_files place_files(struct layout *layout, struct named_files files)
{
    struct named_file *items = take(layout, files.count * sizeof *items);
    for (size_t i = 0; i < files.count; i++) {
        struct span name = place(layout, files.items[i].name);
        struct span bytes = place(layout, files.items[i].bytes);
        if (items)
            items[i] = (struct named_file){name, bytes};
    }
    return (struct named_files){items, files.count};
}

/* Returns a copy of `model` whose spans point into the layout. */
static wj_result lay_out(struct layout *layout, const wj_result *model)
{
    const struct result *from = &model->answer;
    wj_result copy = *model;
    take(layout, sizeof copy);
    copy.warning = place(layout, model->warning);
    copy.answer.message = place(layout, from->message);
    copy.answer.log = place(layout, from->log);
    copy.answer.info_log = place(layout, from->info_log);
    copy.answer.printed = place(layout, from->printed);
    copy.answer.kernels = place(layout, from->kernels);
    copy.answer.entry = place(layout, from->entry);
    copy.answer.miss_reason = place(layout, from->miss_reason);
    copy.answer.receipt = place(layout, from->receipt);
    for (size_t kind = 0; kind < OUTPUT_COUNT; kind++)
        copy.answer.outputs[kind] = place(layout, from->outputs[kind]);
    copy.answer.lowered = place_list(layout, from->lowered);
    copy.answer.files = place_files(layout, from->files);
    copy.answer.depfile = place(layout, from->depfile);
    copy.answer.variables = place_list(layout, from->variables);
    return copy;
}

static wj_result *duplicate(const wj_result *model)
{
    struct layout measure = {0};
    lay_out(&measure, model);
    wj_result *result = malloc(measure.size);
    if (!result)
        return &no_memory;
    *result = lay_out(&(struct layout){(char *)result, 0}, model);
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
    return result->answered ? &result->answer : NULL;
}

int64_t result_spared_time(const wj_result *result)
{
    bool is_shared = result->outcome == OUTCOME_HIT || result->outcome == OUTCOME_JOINED;
    return is_shared && !result->was_recompiled ? result->compile_time : 0;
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

/* wj_wait() returns NULL at a time-out. */
static const wj_result *or_timeout(const wj_result *result)
{
    static const wj_result timeout = {WJ_ERROR_TIMEOUT, .outcome = OUTCOME_BYPASS,
                                      .answer.message = {"timed out", 9}};
    return result ? result : &timeout;
}

static const char *text_or(struct span text, const char *otherwise)
{
    return text.size ? text.data : otherwise;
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
    return or_timeout(result)->answered ? result->answer.status : -1;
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
    struct span bytes = (unsigned)output < OUTPUT_COUNT ? or_timeout(result)->answer.outputs[output]
                                                        : (struct span){0};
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
    return index < names.count ? names.items[index].data : NULL;
}
