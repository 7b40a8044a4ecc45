#include "protocol/link_units.h"

#include <stdlib.h>

bool link_plan_init(struct link_plan *plan, const struct request *link)
{
    *plan = (struct link_plan){.link = link, .step_count = link->inputs.count + 1};
    plan->results = calloc(plan->step_count, sizeof(const struct result *));
    return plan->results != NULL;
}

void link_plan_free(struct link_plan *plan)
{
    free(plan->results);
    buffer_free(&plan->merged_log);
    ARRAY_FREE(&plan->merged_names);
}

void link_plan_take_result(struct link_plan *plan, size_t step, const struct result *result)
{
    plan->steps_under_way--;
    plan->results[step] = result;
}

void link_plan_take_error(struct link_plan *plan, const struct error *error)
{
    plan->steps_under_way--;
    if (!plan->has_failed)
        plan->error = *error;
    plan->has_failed = true;
}

static enum link_action fail_for_memory(struct link_plan *plan)
{
    error_set(&plan->error, ERROR_SERVICE, "out of memory");
    return LINK_FAILED;
}

/* Ends the frame of the plan's next step, and counts that step as under way. */
static enum link_action begin_step(struct link_plan *plan, size_t *step, struct writer *frame)
{
    struct error error;
    *step = plan->next_step++;
    plan->steps_under_way++;
    if (frame_end(frame, &error))
        return LINK_RUN_STEP;
    writer_free(frame);
    link_plan_take_error(plan, &error);
    if (plan->steps_under_way)
        return LINK_WAIT;
    return LINK_FAILED;
}

static struct span first_output(const struct result *result)
{
    for (size_t kind = 0; kind < OUTPUT_COUNT; kind++)
        if (result->outputs[kind].size)
            return result->outputs[kind];
    return span_of("");
}

static enum link_action begin_link(struct link_plan *plan, size_t *step, struct writer *frame)
{
    struct request plain = *plan->link;
    plain.inputs.items = calloc(plain.inputs.count, sizeof *plain.inputs.items);
    if (!plain.inputs.items)
        return fail_for_memory(plan);
    for (size_t i = 0; i < plain.inputs.count; i++) {
        const struct link_input *input = &plan->link->inputs.items[i];
        plain.inputs.items[i] = (struct link_input){input->name, input->data, NULL};
        if (plan->results[i])
            plain.inputs.items[i].data = first_output(plan->results[i]);
    }
    request_put(frame, 1, &plain);
    free(plain.inputs.items);
    return begin_step(plan, step, frame);
}

/* Stops at a NUL, which would hide the later logs from a C caller. */
static void add_log(struct link_plan *plan, struct span log)
{
    log = span_cut(&log, '\0');
    buffer_append(&plan->merged_log, log.data, log.size);
}

/* `deciding` is the result that gives the verdict and the outputs. */
static enum link_action merge(struct link_plan *plan, const struct result *deciding)
{
    for (size_t step = 0; step < plan->step_count; step++) {
        const struct result *result = plan->results[step];
        if (!result)
            continue;
        add_log(plan, result->log);
        if (result != deciding)
            add_log(plan, result->printed);
        for (size_t i = 0; i < result->lowered.count && deciding->verdict == VERDICT_OK; i++)
            ARRAY_PUSH(&plan->merged_names, result->lowered.items[i]);
    }
    if (plan->merged_log.failed || plan->merged_names.failed)
        return fail_for_memory(plan);
    plan->merged = *deciding;
    plan->merged.log = buffer_span(&plan->merged_log);
    plan->merged.lowered = (struct spans){plan->merged_names.items, plan->merged_names.count};
    return LINK_MERGED;
}

enum link_action link_plan_next(struct link_plan *plan, size_t *step, struct writer *frame)
{
    const struct link_inputs *inputs = &plan->link->inputs;
    for (; plan->next_step < inputs->count; plan->next_step++) {
        const struct request *unit = inputs->items[plan->next_step].unit;
        if (unit) {
            request_put(frame, 1, unit);
            return begin_step(plan, step, frame);
        }
    }
    if (plan->steps_under_way)
        return LINK_WAIT;
    if (plan->has_failed)
        return LINK_FAILED;
    for (size_t i = 0; i < inputs->count; i++)
        if (plan->results[i] && plan->results[i]->verdict != VERDICT_OK)
            return merge(plan, plan->results[i]);
    const struct result *linked = plan->results[inputs->count];
    if (linked)
        return merge(plan, linked);
    return begin_link(plan, step, frame);
}
