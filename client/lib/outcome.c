#include "client/lib/outcome.h"

#include <stdlib.h>

#include "common/clock.h"

_Static_assert((int)WJ_OUTPUT_OPTIXIR == OUTPUT_OPTIXIR && (int)WJ_CACHE_BYPASS == OUTCOME_BYPASS,
               "the public enums mirror the protocol's");

struct wj_result {
    wj_status status;
    int compiler_status;
    wj_cache cache;
    int64_t compile_time;
    const char *message;
    const char *warning;
    const char *log;
    struct span outputs[OUTPUT_COUNT];
    size_t lowered_count;
    const char **lowered;
};

static wj_result no_memory = {
    .status = WJ_ERROR_MEMORY,
    .compiler_status = -1,
    .cache = WJ_CACHE_BYPASS,
    .message = "out of memory",
    .warning = "",
    .log = "",
};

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

static const char *place(struct layout *layout, struct span bytes)
{
    char *room = take(layout, bytes.size + 1);
    if (room)
        *(char *)mempcpy(room, bytes.size ? bytes.data : "", bytes.size) = '\0';
    return room;
}

static void lay_out(struct layout *layout, wj_result *out, const struct result *result,
                    const char *warning)
{
    take(layout, sizeof *out);
    out->message = place(layout, result->message);
    out->warning = place(layout, span_of(warning));
    out->log = place(layout, result->log);
    for (size_t kind = 0; kind < OUTPUT_COUNT; kind++) {
        struct span output = result->outputs[kind];
        out->outputs[kind] = (struct span){output.size ? place(layout, output) : NULL, output.size};
    }
    out->lowered_count = result->lowered.count;
    out->lowered = take(layout, result->lowered.count * sizeof *out->lowered);
    for (size_t i = 0; i < result->lowered.count; i++) {
        const char *name = place(layout, result->lowered.items[i]);
        if (out->lowered)
            out->lowered[i] = name;
    }
}

static wj_result *copy(wj_result head, const struct result *result, const char *warning)
{
    struct layout layout = {0};
    lay_out(&layout, &head, result, warning);
    wj_result *out = malloc(layout.size);
    if (!out)
        return &no_memory;
    lay_out(&(struct layout){(char *)out, 0}, &head, result, warning);
    *out = head;
    return out;
}

wj_result *outcome_of_result(const struct result *result, enum outcome outcome,
                             int64_t compile_time, const char *warning)
{
    static const struct {
        wj_status status;
        const char *message;
    } verdicts[] = {
        [VERDICT_OK] = {WJ_OK, ""},
        [VERDICT_SOURCE] = {WJ_ERROR_COMPILE, "the source does not compile"},
        [VERDICT_USAGE] = {WJ_ERROR_USAGE, "the compiler refused an option"},
    };
    struct result worded = *result;
    if (!worded.message.size)
        worded.message = span_of(verdicts[result->verdict].message);
    return copy((wj_result){.status = verdicts[result->verdict].status,
                            .compiler_status = result->status,
                            .cache = (wj_cache)outcome,
                            .compile_time = compile_time},
                &worded, warning);
}

wj_result *outcome_of_failure(wj_status status, const char *message, const char *warning)
{
    return copy((wj_result){.status = status, .compiler_status = -1, .cache = WJ_CACHE_BYPASS},
                &(struct result){.message = span_of(message)}, warning);
}

wj_result *outcome_of_error(const struct error *error, const char *warning)
{
    return outcome_of_failure(error->kind == ERROR_INVALID     ? WJ_ERROR_USAGE
                              : error->kind == ERROR_TOOLCHAIN ? WJ_ERROR_TOOLCHAIN
                                                               : WJ_ERROR_SERVICE,
                              error->text, warning);
}

wj_result *outcome_of_no_memory(void)
{
    return &no_memory;
}

void outcome_advise(const struct compiler *compiler, struct error *error)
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
    static const wj_result timeout = {
        .status = WJ_ERROR_TIMEOUT,
        .compiler_status = -1,
        .cache = WJ_CACHE_BYPASS,
        .message = "timed out",
        .warning = "",
        .log = "",
    };
    return result ? result : &timeout;
}

wj_status wj_result_status(const wj_result *result)
{
    return or_timeout(result)->status;
}

const char *wj_result_message(const wj_result *result)
{
    return or_timeout(result)->message;
}

const char *wj_result_warning(const wj_result *result)
{
    return or_timeout(result)->warning;
}

const char *wj_result_log(const wj_result *result)
{
    return or_timeout(result)->log;
}

int wj_result_compiler_status(const wj_result *result)
{
    return or_timeout(result)->compiler_status;
}

wj_cache wj_result_cache(const wj_result *result)
{
    return or_timeout(result)->cache;
}

double wj_result_compile_seconds(const wj_result *result)
{
    return (double)or_timeout(result)->compile_time / (double)SECOND;
}

const void *wj_result_output(const wj_result *result, wj_output output, size_t *size)
{
    struct span bytes =
        (unsigned)output < OUTPUT_COUNT ? or_timeout(result)->outputs[output] : (struct span){0};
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
    result = or_timeout(result);
    return index < result->lowered_count ? result->lowered[index] : NULL;
}
