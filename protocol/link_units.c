#include "protocol/link_units.h"

#include <stdlib.h>

static struct span first_output(const struct result *result)
{
    for (size_t kind = 0; kind < OUTPUT_COUNT; kind++)
        if (result->outputs[kind].size)
            return result->outputs[kind];
    return span_of("");
}

bool link_units_put(struct writer *writer, const struct request *link,
                    const struct result *const *units, struct error *error)
{
    struct request plain = *link;
    plain.inputs.items = calloc(link->inputs.count, sizeof *plain.inputs.items);
    if (!plain.inputs.items)
        return error_set(error, ERROR_SERVICE, "out of memory");
    for (size_t i = 0; i < link->inputs.count; i++)
        plain.inputs.items[i] = (struct link_input){
            link->inputs.items[i].name,
            units[i] ? first_output(units[i]) : link->inputs.items[i].data, NULL};
    request_put(writer, 1, &plain);
    free(plain.inputs.items);
    return frame_end(writer, error);
}

/* Stops at a NUL, which would hide the later logs from a C caller. */
static void add_log(struct buffer *log, struct span part)
{
    part = span_cut(&part, '\0');
    buffer_append(log, part.data, part.size);
}

bool merged_result_init(struct merged_result *merged, size_t count,
                        const struct result *const *units, const struct result *linked)
{
    const struct result *deciding = linked;
    *merged = (struct merged_result){0};
    for (size_t i = 0; i < count; i++) {
        if (!units[i])
            continue;
        if (!deciding && units[i]->verdict != VERDICT_OK)
            deciding = units[i];
        add_log(&merged->log, units[i]->log);
        if (units[i] != deciding)
            add_log(&merged->log, units[i]->printed);
        buffer_append(&merged->lowered, units[i]->lowered.items,
                      units[i]->lowered.count * sizeof(struct span));
    }
    if (linked)
        add_log(&merged->log, linked->log);
    if (!deciding || merged->log.failed || merged->lowered.failed)
        return false;
    merged->result = *deciding;
    merged->result.log = buffer_span(&merged->log);
    merged->result.lowered = (struct spans){
        (struct span *)(void *)merged->lowered.data,
        deciding->verdict == VERDICT_OK ? merged->lowered.size / sizeof(struct span) : 0};
    return true;
}

void merged_result_free(struct merged_result *merged)
{
    buffer_free(&merged->log);
    buffer_free(&merged->lowered);
}
