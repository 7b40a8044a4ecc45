#include "client/lib/fallback.h"

#include <stdlib.h>

#include "client/lib/local_worker.h"
#include "client/lib/result.h"
#include "protocol/link_units.h"

struct fallback {
    struct frame frame;
    struct request request;
    struct local_worker *worker; /* of the step that is under way */

    /* For a link with units. */
    struct link_plan plan;
    wj_result **step_results;
    size_t step;
    struct writer step_frame; /* empty between steps */
    int64_t compile_time;
};

static bool open_fallback(struct fallback *fallback, struct span request, struct error *error)
{
    if (!frame_parse(&fallback->frame, request, error) ||
        !request_get(&fallback->request, &fallback->frame, error))
        return false;
    if (!request_has_units(&fallback->request))
        return true;
    if (link_plan_init(&fallback->plan, &fallback->request))
        fallback->step_results = calloc(fallback->plan.step_count, sizeof(wj_result *));
    if (!fallback->step_results)
        return error_set(error, ERROR_SERVICE, "out of memory");
    return true;
}

static wj_result *advance_link(struct fallback *fallback, const char *warning, int64_t deadline)
{
    struct link_plan *plan = &fallback->plan;
    for (;;) {
        enum link_action action = LINK_RUN_STEP;
        if (!fallback->step_frame.bytes.size)
            action = link_plan_next(plan, &fallback->step, &fallback->step_frame);
        if (action == LINK_MERGED)
            return result_of_answer(&plan->merged, OUTCOME_BYPASS, fallback->compile_time, warning);
        if (action != LINK_RUN_STEP) /* one step at a time leaves nothing to wait for */
            return result_of_error(&plan->error, warning);

        wj_result *result = local_advance(
            &fallback->worker, buffer_span(&fallback->step_frame.bytes), warning, deadline);
        if (!result || !result_answer(result))
            return result;
        local_free(fallback->worker);
        fallback->worker = NULL;
        writer_free(&fallback->step_frame);
        fallback->step_results[fallback->step] = result;
        fallback->compile_time += result_compile_time(result);
        link_plan_take_result(plan, fallback->step, result_answer(result));
    }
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
    if ((*handle)->step_results)
        return advance_link(*handle, warning, deadline);
    return local_advance(&(*handle)->worker, request, warning, deadline);
}

void fallback_free(struct fallback *fallback)
{
    if (!fallback)
        return;
    local_free(fallback->worker);
    writer_free(&fallback->step_frame);
    for (size_t i = 0; fallback->step_results && i < fallback->plan.step_count; i++)
        wj_result_free(fallback->step_results[i]);
    free(fallback->step_results);
    link_plan_free(&fallback->plan);
    document_free(&fallback->frame.document);
    free(fallback);
}
