#include "protocol/result.h"

static const char *const output_names[] = {
#define X(constant, name) [constant] = (name),
    OUTPUT_KINDS(X)
#undef X
};
static const char *const verdict_names[] = {"ok", "source", "usage"};
static const char *const outcome_names[] = {"hit", "miss", "joined", "bypass"};

/* Returns the outputs in `wanted` that the result has. The partial outputs of a failed compile go
 * only to the shim, which imitates the compiler and asks for OUTPUTS_ALL. Any other client would
 * mistake an output for success. */
static unsigned select_outputs(const struct result *result, unsigned wanted)
{
    if (result->verdict != VERDICT_OK && wanted != OUTPUTS_ALL)
        return 0;
    unsigned present = 0;
    for (unsigned kind = 0; kind < OUTPUT_COUNT; kind++)
        if (result->outputs[kind].size)
            present |= 1U << kind;
    if (wanted == OUTPUTS_FIRST)
        return present & -present; /* the lowest bit that is set */
    return present & wanted;
}

static void put_files(struct writer *writer, struct named_files files)
{
    put_array(writer, 2 * files.count);
    for (size_t i = 0; i < files.count; i++) {
        put_bytes(writer, files.items[i].name);
        put_loan(writer, files.items[i].bytes);
    }
}

void result_put(struct writer *writer, const struct result *result, unsigned outputs)
{
    put_word(put_key(writer, "verdict"), verdict_names[result->verdict]);
    put_int(put_key(writer, "status"), result->status);
    put_bytes(put_key(writer, "message"), result->message);
    put_loan(put_key(writer, "log"), result->log);
    put_loan(put_key(writer, "info_log"), result->info_log);
    put_bytes(put_key(writer, "printed"), result->printed);
    /* "climbed" is the stored name of `withheld`. */
    put_bool(put_key(writer, "climbed"), result->withheld);
    put_list(put_key(writer, "lowered"), result->lowered);
    if (result->files.count && outputs != OUTPUTS_NONE)
        put_files(put_key(writer, "files"), result->files);
    if (result->depfile.size)
        put_loan(put_key(writer, "depfile"), result->depfile);
    if (result->variables.count)
        put_list(put_key(writer, "variables"), result->variables);
    if (result->probes.count)
        put_list(put_key(writer, "probes"), result->probes);
    outputs = select_outputs(result, outputs);
    size_t outer = map_begin(put_key(writer, "outputs"));
    for (unsigned kind = 0; kind < OUTPUT_COUNT; kind++)
        if (outputs & 1U << kind)
            put_loan(put_key(writer, output_names[kind]), result->outputs[kind]);
    map_end(writer, outer);
}

void result_withhold(struct result *result, const char *reason)
{
    *result = (struct result){.verdict = result->verdict,
                              .status = result->status,
                              .message = span_of(reason),
                              .withheld = true,
                              .variables = result->variables};
}

void result_narrow(struct result *result, unsigned outputs)
{
    outputs = select_outputs(result, outputs);
    for (unsigned kind = 0; kind < OUTPUT_COUNT; kind++)
        if (!(outputs & 1U << kind))
            result->outputs[kind] = (struct span){0};
}

/* Returns whether `name` is a plain file name. A client writes a result's files to disk, so a name
 * must not lead out of the output directory. */
static bool is_file_name(struct span name)
{
    return name.size && !memchr(name.data, '/', name.size) && !memchr(name.data, '\0', name.size) &&
           !span_is(name, ".") && !span_is(name, "..");
}

static bool get_files(struct document *document, wire_value array, struct named_files *files)
{
    size_t count = get_count(array) / 2;
    if (count)
        files->items = msgpack_zone_malloc(document->zone, count * sizeof *files->items);
    for (; files->items && files->count < count; files->count++) {
        struct named_file *file = &files->items[files->count];
        file->name = get_bytes(get_item(array, 2 * files->count));
        file->bytes = get_bytes(get_item(array, 2 * files->count + 1));
        if (!is_file_name(file->name))
            return false;
    }
    return files->count == count;
}

bool result_get(struct result *result, struct document *document, wire_value map,
                struct error *error)
{
    unsigned verdict =
        span_index(get_bytes(get_field(map, "verdict")), verdict_names, COUNT_OF(verdict_names));
    *result = (struct result){
        .verdict = (enum verdict)verdict,
        .status = (int)get_int(get_field(map, "status")),
        .message = get_bytes(get_field(map, "message")),
        .log = get_bytes(get_field(map, "log")),
        .info_log = get_bytes(get_field(map, "info_log")),
        .printed = get_bytes(get_field(map, "printed")),
        .withheld = get_bool(get_field(map, "climbed")),
        .depfile = get_bytes(get_field(map, "depfile")),
        .spared_time = get_int(get_field(map, "spared_ns")),
        .saved_time = get_int(get_field(map, "saved_ns")),
        .is_framework_hit = get_bool(get_field(map, "framework_hit")),
        .ahead = get_bytes(get_field(map, "ahead")),
        .kernels = get_bytes(get_field(map, "kernels")),
        .entry = get_bytes(get_field(map, "entry")),
        .miss_reason = get_bytes(get_field(map, "miss_reason")),
        .receipt = get_bytes(get_field(map, "receipt")),
    };
    wire_value outputs = get_field(map, "outputs");
    for (unsigned kind = 0; kind < OUTPUT_COUNT; kind++)
        result->outputs[kind] = get_bytes(get_field(outputs, output_names[kind]));
    if (verdict == COUNT_OF(verdict_names) ||
        !get_list(document, get_field(map, "lowered"), &result->lowered) ||
        !get_list(document, get_field(map, "variables"), &result->variables) ||
        !get_list(document, get_field(map, "probes"), &result->probes) ||
        !get_files(document, get_field(map, "files"), &result->files))
        return error_set(error, ERROR_SERVICE, "malformed result");
    return true;
}

const char *output_name(enum output_kind kind)
{
    return output_names[kind];
}

void outputs_put(struct writer *writer, unsigned outputs)
{
    put_names(writer, output_names, OUTPUT_COUNT, outputs);
}

unsigned outputs_get(wire_value list)
{
    unsigned outputs = 0;
    for (size_t i = 0; i < get_count(list); i++)
        outputs |= 1U << span_index(get_bytes(get_item(list, i)), output_names, OUTPUT_COUNT);
    return outputs; /* an unknown name sets a bit that matches no output */
}

const char *outcome_name(enum outcome outcome)
{
    return outcome_names[outcome];
}

enum outcome outcome_parse(struct span name)
{
    unsigned outcome = span_index(name, outcome_names, OUTCOME_COUNT);
    if (outcome == OUTCOME_COUNT)
        return OUTCOME_BYPASS;
    return (enum outcome)outcome;
}
