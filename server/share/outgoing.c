#include "server/share/outgoing.h"

#include <stdlib.h>

#include "protocol/result.h"
#include "server/base/alloc.h"
#include "server/cache/concealed.h"
#include "server/cache/condemned.h"
#include "server/cache/entry_summary.h"

/* GCC adds directories of its own between those of a search path, so one part is enough. */
static bool has_part_of(struct span line, struct span value)
{
    while (value.size) {
        struct span part = span_cut(&value, ':');
        if (part.size && memmem(line.data, line.size, part.data, part.size))
            return true;
    }
    return false;
}

/* Whether a line of `log` assigns `variable`, as under `nvcc -Xcompiler=-v`. */
static bool shows_variable(struct span log, struct span variable)
{
    struct span value = variable;
    struct span name = span_cut(&value, '=');
    char *assignment = xformat("%.*s=", SPAN_ARG(name));
    bool shown = false;
    while (log.size && !shown) {
        struct span line = span_cut(&log, '\n');
        shown = span_contains(line, assignment) && has_part_of(line, value);
    }
    free(assignment);
    return shown;
}

static bool result_may_leave(struct span encoded, struct spans environment)
{
    struct document document;
    struct result result;
    struct error error;
    bool may_leave = document_parse(&document, encoded, &error) &&
                     result_get(&result, &document, &document.root, &error) &&
                     !result.outputs[OUTPUT_TEXT].size;
    for (size_t i = 0; i < environment.count && may_leave; i++)
        may_leave = !shows_variable(result.log, environment.items[i]) &&
                    !shows_variable(result.info_log, environment.items[i]) &&
                    !shows_variable(result.printed, environment.items[i]);
    document_free(&document);
    return may_leave;
}

static struct encoded_entry without_values(const struct entry *original,
                                           const struct document *summary, struct spans environment)
{
    struct encoded_entry shared = {.id.key = original->id.key};
    manifest_conceal(original->manifest, environment, &shared.manifest);
    shared.id.manifest = digest_of(xspan(&shared.manifest));

    struct buffer shared_summary = {0};
    entry_summary_share(summary, &shared_summary);
    struct entry entry = *original;
    entry.summary = xspan(&shared_summary);
    entry.source = entry_summary_blind(&original->source);
    encoded_entry_fill(&shared, &entry);
    buffer_free(&shared_summary);
    return shared;
}

bool outgoing_prepare(struct encoded_entry *encoded)
{
    const struct entry *entry = &encoded->entry;
    if (!encoded_entry_open(encoded) || is_condemned(&encoded->id, entry->result))
        return false;
    struct document summary;
    struct spans environment;
    struct error error;
    /* Without a sound summary, there is no telling what the entry holds. */
    bool may_leave = document_parse(&summary, entry->summary, &error) &&
                     entry_summary_get_variables(&summary, &environment) &&
                     !entry_summary_is_of_view(&summary) &&
                     result_may_leave(entry->result, environment);
    if (may_leave && environment.count) {
        struct encoded_entry shared = without_values(entry, &summary, environment);
        encoded_entry_free(encoded);
        *encoded = shared;
        may_leave = encoded_entry_open(encoded) && !is_condemned(&encoded->id, entry->result);
    }
    document_free(&summary);
    return may_leave;
}
