#include "server/cache/insert.h"

#include <stdlib.h>

#include "protocol/kernel_names.h"
#include "server/cache/admission.h"
#include "server/cache/concealed.h"
#include "server/cache/entry_summary.h"
#include "server/cache/explain.h"
#include "server/cache/notices.h"

struct insertion {
    struct task description; /* runs just before the admission's write */
    struct admission admission;
    struct keyed_request keyed;
    struct packet *output_packet;
    struct cached_result *cached;
    struct entry entry;
    /* The storage behind the entry's manifest, summary and name. */
    struct buffer concealed_manifest;
    struct buffer summary;
    struct compile_facts facts;
    struct span why_unstored; /* empty if the entry is meant to reach the store */
    char *miss_reason;
    struct waitlist waiters;
};

/* A program without a name of its own goes by the names of its kernels. */
static struct span entry_name(const struct insertion *insertion)
{
    const struct request *request = &insertion->keyed.request;
    const char *kernels = insertion->facts.kernels.text;
    if (!request_own_name(request).size && *kernels)
        return span_of(kernels);
    if (request_has_temporary_source(request))
        return span_of(UNNAMED);
    return request_title(request);
}

/* Fills in the parts of the entry that only the store keeps, and records the miss. This hashes the
 * in-memory headers and queries the database, so it runs on the database's thread. */
static void describe_entry(struct task *task)
{
    struct insertion *insertion = (struct insertion *)task;
    const struct cached_result *cached = insertion->cached;
    insertion->facts = (struct compile_facts){
        .failed = cached->result.verdict != VERDICT_OK,
        .spared_time = cached->spared_time,
        .kernels = kernel_names_find(&insertion->keyed.request, &cached->result),
    };
    entry_summary_encode(&insertion->keyed, &insertion->facts, &insertion->summary);
    insertion->entry.summary = xspan(&insertion->summary);
    insertion->entry.name = entry_name(insertion);
    char *recorded =
        explain_record(&insertion->entry, span_of(insertion->miss_reason), insertion->why_unstored);
    insertion->cached->miss_row = explain_last_row();
    free(insertion->miss_reason);
    insertion->miss_reason = recorded;
}

static void on_described(struct task *task)
{
    struct insertion *insertion = (struct insertion *)task;
    free(insertion->cached->miss_reason);
    insertion->cached->miss_reason = insertion->miss_reason;
}

static void on_admitted(struct admission *admission)
{
    struct insertion *insertion = CONTAINER_OF(admission, struct insertion, admission);
    insertion->cached->unsaved = admission->unsaved;
    waitlist_wake(&insertion->waiters);
    release(insertion->cached);
    release(insertion->keyed.packet);
    release(insertion->output_packet);
    buffer_free(&insertion->concealed_manifest);
    buffer_free(&insertion->summary);
    free(insertion);
}

/* Starts watching the manifest's paths now, so that the first hit does not wait for that. */
static void prepare_for_hits(struct checked_manifest *checked, struct span stamped,
                             const struct request *request)
{
    struct requester requester = {request->cwd, request->base_dirs, .arrived = moment_next(),
                                  .request = request};
    if (checked_manifest_is_current(checked, &requester))
        return;
    struct manifest *seeds = manifest_decode(stamped);
    if (seeds)
        manifest_seed_paths(seeds, request->cwd);
    free(seeds);
    struct path_query query = {0};
    checked_manifest_validate(checked, &requester, &query, NULL);
    path_query_send(&query, NULL);
}

/* A compile that gives a condemned result again shows that the result is right after all. Files
 * that are replayed from a recording show nothing, since no compiler has run. */
static void review_condemnation(struct insertion *insertion)
{
    const struct entry *entry = &insertion->entry;
    const struct request *request = &insertion->keyed.request;
    if (!is_condemned(&entry->id, entry->result))
        return;
    if (request->uploaded_files.size && request->sharing.background)
        insertion->why_unstored = span_of("this result has failed verification");
    else
        notices_post(
            (struct notice){NOTICE_ACQUITTED, .result = sealed_id_of(&entry->id, entry->result)});
}

/* Adds the entry to the admission, unless the result may not be cached. Returns the entry's checked
 * manifest for the caller to release, or NULL if the entry has not been added. */
static struct checked_manifest *add_candidate(struct insertion *insertion, struct span manifest)
{
    if (insertion->why_unstored.size)
        return NULL;
    struct checked_manifest *checked = checked_manifest_decode(manifest);
    if (!checked) {
        insertion->why_unstored = span_of("the worker sent no manifest");
        return NULL;
    }
    struct cached_result *cached = insertion->cached;
    cached->memory_only =
        cached->result.verdict != VERDICT_OK &&
        !compiler_missed_header(insertion->keyed.request.toolchain.compiler, &cached->result);
    if (cached->memory_only)
        insertion->why_unstored =
            span_of("it does not compile, which is remembered in memory only");
    XARRAY_PUSH(&insertion->admission.candidates,
                (struct candidate){.entry = &insertion->entry,
                                   .checked = checked,
                                   .cached = cached,
                                   .memory_only = cached->memory_only});
    return checked;
}

void cache_insert_compiled(const struct keyed_request *keyed, const struct compile_output *output,
                           struct cached_result *cached, struct span why, struct waiter *stored)
{
    struct insertion *insertion = NEW(struct insertion);
    insertion->keyed = *keyed;
    retain(keyed->packet);
    insertion->output_packet = retain(output->packet);
    insertion->cached = retain(cached);
    cached->spared_time = output->spared_time;
    cached->provenance = (struct provenance){.origin = output->origin};
    insertion->miss_reason = xstring(why);
    if (why.size)
        cached->miss_reason = xstring(why); /* in case a reply does not wait for describe_entry() */
    insertion->why_unstored = output->why_unstored;
    TAILQ_INIT(&insertion->waiters);
    waitlist_park(&insertion->waiters, stored, NULL);

    manifest_conceal(output->manifest, keyed->request.toolchain.environment,
                     &insertion->concealed_manifest);
    struct span manifest = xspan(&insertion->concealed_manifest);
    insertion->entry = (struct entry){
        .id = {keyed->key, digest_of(manifest)},
        .manifest = manifest,
        .result = output->result,
        .source = keyed->content,
        .compile_time = cached->compile_time,
    };
    review_condemnation(insertion);
    struct checked_manifest *checked = add_candidate(insertion, output->manifest);

    /* Database tasks run in order. The explanation prefers recently used entries, and the entry
     * must be complete before the admission writes it. */
    index_save_uses();
    task_on_database(&insertion->description, describe_entry, on_described);
    insertion->admission.origin = output->origin;
    insertion->admission.done = on_admitted;
    cache_admit(&insertion->admission);
    /* This takes milliseconds for a large manifest, so it runs while the entry is being written. */
    if (checked)
        prepare_for_hits(checked, output->stamped_manifest, &keyed->request);
    release(checked);
}
