#include "client/lib/fallback.h"

#include <stdlib.h>

#include "client/lib/local_worker.h"
#include "client/lib/result.h"
#include "protocol/link_units.h"

struct fallback {
    struct frame frame;
    struct request request;
    struct local *local; /* of the step under way */
    struct writer step;  /* its frame, for a link with units */
    /* These have an entry for each input. */
    wj_result **units;
    const struct result **results;
    size_t next;
};

static bool open_fallback(struct fallback *fallback, struct span request, struct error *error)
{
    if (!frame_parse(&fallback->frame, request, error) ||
        !request_get(&fallback->request, &fallback->frame, error))
        return false;
    if (!request_has_units(&fallback->request))
        return true;
    fallback->units = calloc(fallback->request.inputs.count, sizeof(wj_result *));
    fallback->results = calloc(fallback->request.inputs.count, sizeof(const struct result *));
    return (fallback->units && fallback->results) ||
           error_set(error, ERROR_SERVICE, "out of memory");
}

/* Compiles `unit`, or without one links. */
static wj_result *advance_step(struct fallback *fallback, const struct request *unit,
                               const char *warning, int64_t deadline)
{
    struct writer *step = &fallback->step;
    struct error error;
    if (!step->bytes.size) {
        if (unit)
            request_put(step, 1, unit);
        if (!(unit ? frame_end(step, &error)
                   : link_units_put(step, &fallback->request, fallback->results, &error)))
            return result_of_error(&error, warning);
    }
    wj_result *result =
        local_advance(&fallback->local, buffer_span(&step->bytes), warning, deadline);
    if (result) {
        local_free(fallback->local);
        fallback->local = NULL;
        writer_free(step);
    }
    return result;
}

/* Takes `linked`, which is NULL if a unit does not compile. */
static wj_result *merge(const struct fallback *fallback, wj_result *linked, const char *warning)
{
    size_t count = fallback->request.inputs.count;
    int64_t time = linked ? result_compile_time(linked) : 0;
    for (size_t i = 0; i < count; i++)
        time += fallback->units[i] ? result_compile_time(fallback->units[i]) : 0;
    struct merged_result merged;
    wj_result *whole =
        merged_result_init(&merged, count, fallback->results, linked ? result_answer(linked) : NULL)
            ? result_of_answer(&merged.result, OUTCOME_BYPASS, time, warning)
            : result_of_no_memory();
    merged_result_free(&merged);
    wj_result_free(linked);
    return whole;
}

static wj_result *advance_units(struct fallback *fallback, const char *warning, int64_t deadline)
{
    const struct request *request = &fallback->request;
    for (; fallback->next < request->inputs.count; fallback->next++) {
        if (!request->inputs.items[fallback->next].unit)
            continue;
        wj_result *unit =
            advance_step(fallback, request->inputs.items[fallback->next].unit, warning, deadline);
        if (!unit || !result_answer(unit))
            return unit;
        fallback->units[fallback->next] = unit;
        fallback->results[fallback->next] = result_answer(unit);
    }
    for (size_t i = 0; i < request->inputs.count; i++)
        if (fallback->results[i] && fallback->results[i]->verdict != VERDICT_OK)
            return merge(fallback, NULL, warning);
    wj_result *linked = advance_step(fallback, NULL, warning, deadline);
    return linked && result_answer(linked) ? merge(fallback, linked, warning) : linked;
}

wj_result *fallback_advance(struct fallback **handle, struct span request, const char *warning,
                            int64_t deadline)
{
    struct error error;
    if (!*handle) {
        *handle = calloc(1, sizeof **handle);
        if (!*handle)
            return result_of_no_memory();
        if (!open_fallback(*handle, request, &error))
            return result_of_error(&error, warning);
    }
    return (*handle)->units ? advance_units(*handle, warning, deadline)
                            : local_advance(&(*handle)->local, request, warning, deadline);
}

void fallback_free(struct fallback *fallback)
{
    if (!fallback)
        return;
    local_free(fallback->local);
    writer_free(&fallback->step);
    for (size_t i = 0; fallback->units && i < fallback->request.inputs.count; i++)
        wj_result_free(fallback->units[i]);
    free(fallback->units);
    free(fallback->results);
    document_free(&fallback->frame.document);
    free(fallback);
}
