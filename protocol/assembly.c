#include "protocol/assembly.h"

#include <stdlib.h>

static struct span first_output(const struct result *result)
{
    for (size_t kind = 0; kind < OUTPUT_COUNT; kind++)
        if (result->outputs[kind].size)
            return result->outputs[kind];
    return span_of("");
}

bool assembly_put_link(struct writer *writer, const struct request *link,
                       const struct result *const *units, struct error *error)
{
    struct request plain = *link;
    plain.inputs = calloc(link->input_count, sizeof *plain.inputs);
    if (!plain.inputs)
        return error_set(error, ERROR_SERVICE, "out of memory");
    for (size_t i = 0; i < link->input_count; i++)
        plain.inputs[i] = (struct link_input){
            link->inputs[i].name, units[i] ? first_output(units[i]) : link->inputs[i].data, NULL};
    request_put(writer, 1, &plain);
    free(plain.inputs);
    return frame_end(writer, error);
}

/* Stops at a NUL, which would hide the later logs from a C caller. */
static void add_log(struct buffer *log, struct span part)
{
    part = span_cut(&part, '\0');
    buffer_append(log, part.data, part.size);
}

bool assembly_merge(struct assembly *assembly, size_t count, const struct result *const *units,
                    const struct result *linked)
{
    const struct result *deciding = linked;
    *assembly = (struct assembly){0};
    for (size_t i = 0; i < count; i++) {
        if (!units[i])
            continue;
        if (!deciding && units[i]->verdict != VERDICT_OK)
            deciding = units[i];
        add_log(&assembly->log, units[i]->log);
        if (units[i] != deciding)
            add_log(&assembly->log, units[i]->printed);
        buffer_append(&assembly->lowered, units[i]->lowered.items,
                      units[i]->lowered.count * sizeof(struct span));
    }
    if (linked)
        add_log(&assembly->log, linked->log);
    if (!deciding || assembly->log.failed || assembly->lowered.failed)
        return false;
    assembly->result = *deciding;
    assembly->result.log = buffer_span(&assembly->log);
    assembly->result.lowered = (struct spans){
        (struct span *)(void *)assembly->lowered.data,
        deciding->verdict == VERDICT_OK ? assembly->lowered.size / sizeof(struct span) : 0};
    return true;
}

void assembly_free(struct assembly *assembly)
{
    buffer_free(&assembly->log);
    buffer_free(&assembly->lowered);
}
