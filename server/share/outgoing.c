#include "server/share/outgoing.h"

#include <assert.h>
#include <ctype.h>

#include "protocol/result.h"
#include "server/base/alloc.h"
#include "server/cache/concealed.h"
#include "server/cache/condemned.h"
#include "server/cache/entry_summary.h"
#include "server/cache/signature.h"

/* Whether `line` contains any of the colon-separated parts of `value`. A single part is enough,
 * because GCC prints a search path with directories of its own in between. */
static bool has_part_of(struct span line, struct span value)
{
    while (value.size) {
        struct span part = span_cut(&value, ':');
        if (part.size && memmem(line.data, line.size, part.data, part.size))
            return true;
    }
    return false;
}

static bool is_part_of_name(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

/* Whether `line` has `assignment`, which is "NAME=", other than as the end of a longer name. */
static bool has_assignment(struct span line, struct span assignment)
{
    for (size_t at = 0; at < line.size; at++)
        if ((at == 0 || !is_part_of_name(line.data[at - 1])) &&
            span_starts(span_from(line, at), assignment))
            return true;
    return false;
}

/* Whether a line of `log` assigns `variable`, as under `nvcc -Xcompiler=-v`. */
static bool shows_variable(struct span log, struct span variable)
{
    struct span value = variable;
    span_cut(&value, '=');
    struct span assignment = {variable.data, variable.size - value.size};
    while (log.size) {
        struct span line = span_cut(&log, '\n');
        if (has_part_of(line, value) && has_assignment(line, assignment))
            return true;
    }
    return false;
}

/* Fails if any log of `result` shows the value of a variable in `environment`. */
static bool check_logs(const struct result *result, struct spans environment, struct error *why)
{
    for (size_t i = 0; i < environment.count; i++) {
        struct span variable = environment.items[i];
        if (shows_variable(result->log, variable) || shows_variable(result->info_log, variable) ||
            shows_variable(result->printed, variable)) {
            struct span name = span_cut(&variable, '=');
            return error_set(why, ERROR_INVALID, "its log shows the value of %.*s", SPAN_ARG(name));
        }
    }
    return true;
}

/* Fails if the `encoded` result is malformed, shows a variable's value, or is a source view. */
static bool check_contents(struct span encoded, const struct document *summary,
                           struct spans environment, struct error *why)
{
    struct document document;
    struct result result;
    bool may_leave = document_parse(&document, encoded, why) &&
                     result_get(&result, &document, &document.root, why) &&
                     check_logs(&result, environment, why);
    if (may_leave && (entry_summary_is_of_view(summary) || result.outputs[OUTPUT_TEXT].size))
        may_leave = error_set(why, ERROR_INVALID, "it is a view of a source");
    document_free(&document);
    return may_leave;
}

/* Returns a copy of `original` from which the values in `environment` cannot be read. The caller
 * frees the copy. */
static struct encoded_entry without_values(const struct entry *original,
                                           const struct document *summary, struct spans environment)
{
    struct encoded_entry shared = {.id = original->id};
    manifest_conceal(original->manifest, environment, &shared.manifest);
    struct entry entry = *original;
    if (!span_equal(xspan(&shared.manifest), original->manifest)) {
        shared.id.manifest = digest_of(xspan(&shared.manifest));
        entry.signature = (struct span){0}; /* that was for the other id */
    }

    struct buffer shared_summary = {0};
    entry_summary_share(summary, &shared_summary);
    entry.summary = xspan(&shared_summary);
    entry.source = entry_summary_blind(&original->source);
    encoded_entry_fill(&shared, &entry);
    buffer_free(&shared_summary);
    return shared;
}

bool outgoing_prepare(struct encoded_entry *encoded, struct error *why)
{
    static const char damaged[] = "its entry is damaged";
    const struct entry *entry = &encoded->entry;
    if (!encoded_entry_open(encoded))
        return error_set(why, ERROR_INVALID, damaged);
    if (is_condemned(&encoded->id, entry->result))
        return error_set(why, ERROR_INVALID, "its result has failed verification");
    struct document summary;
    struct spans environment = {0};
    bool may_leave;
    /* Without a sound summary, there is no telling what the entry holds. */
    if (document_parse(&summary, entry->summary, why) &&
        entry_summary_get_variables(&summary, &environment))
        may_leave = check_contents(entry->result, &summary, environment, why);
    else
        may_leave = error_set(why, ERROR_INVALID, damaged);
    if (may_leave && environment.count) {
        struct encoded_entry shared = without_values(entry, &summary, environment);
        bool has_same_manifest = digest_equal(&shared.id.manifest, &encoded->id.manifest);
        shared.provenance = encoded->provenance;
        encoded_entry_free(encoded);
        *encoded = shared;
        bool (*open_entry)(struct encoded_entry *) = encoded_entry_open;
        if (has_same_manifest)
            open_entry = encoded_entry_open_contents;
        if (!open_entry(encoded))
            may_leave = error_set(why, ERROR_INVALID, damaged);
    }
    document_free(&summary);
    return may_leave;
}

bool outgoing_sign(struct encoded_entry *encoded, struct span signing_key, struct error *error)
{
    struct provenance *provenance = &encoded->provenance;
    if (!signing_key.size || !origin_is_own(provenance->origin))
        return true;
    if (!signature_make(&encoded->entry, signing_key, &provenance->signature, error))
        return false;
    provenance->signed_as = TRULY_SIGNED;
    struct entry entry = encoded->entry;
    entry.signature =
        (struct span){(const char *)&provenance->signature, sizeof provenance->signature};
    struct buffer unsigned_contents = encoded->contents;
    encoded_entry_fill(encoded, &entry);
    buffer_free(&unsigned_contents);
    if (encoded->contents.failed)
        out_of_memory();
    bool is_open = encoded_entry_open_contents(encoded);
    assert(is_open);
    return true;
}
