#include "server/cache/insert.h"

#include <stdlib.h>

#include "protocol/kernel_names.h"
#include "server/base/task.h"
#include "server/cache/concealed.h"
#include "server/cache/counters.h"
#include "server/cache/database.h"
#include "server/cache/entry_summary.h"
#include "server/cache/explain.h"
#include "server/cache/notices.h"

struct insertion {
    struct task task;
    struct keyed_request keyed;
    struct packet *output_packet;
    struct cached_result *cached;
    struct kernel_names kernels;
    struct entry entry;
    struct buffer manifest; /* the entry's, concealed */
    struct span unstored;   /* why not, if it is not to reach the store */
    const char *unsaved;    /* why not, if it was to and has not */
    char *why;
    struct buffer removed;
    struct waitlist waiters;
};

size_t cache_note_evictions(struct buffer *removed)
{
    size_t count = removed->size / sizeof(struct entry_id);
    counter_add(COUNTER_EVICTIONS, count);
    index_forget(removed);
    buffer_free(removed);
    return count;
}

static struct span title_for(struct insertion *insertion)
{
    const struct request *request = &insertion->keyed.request;
    if (!request_own_name(request).size)
        insertion->kernels = kernel_names_find(request, &insertion->cached->result);
    return *insertion->kernels.text ? span_of(insertion->kernels.text) : request_title(request);
}

static void write_insertion(struct task *task)
{
    struct insertion *insertion = (struct insertion *)task;
    const struct keyed_request *keyed = &insertion->keyed;
    struct buffer summary = {0};
    entry_summary_encode(keyed, &summary);
    insertion->entry.summary = xspan(&summary);
    insertion->entry.name = title_for(insertion);
    char *why = explain_record(&insertion->entry, span_of(insertion->why), insertion->unstored);
    free(insertion->why);
    insertion->why = why;
    if (!insertion->unstored.size)
        insertion->unsaved = store_put(&insertion->entry, &insertion->removed);
    buffer_free(&summary);
}

static void finish_insertion(struct task *task)
{
    struct insertion *insertion = (struct insertion *)task;
    cache_note_evictions(&insertion->removed);
    insertion->cached->unsaved = insertion->unsaved;
    insertion->cached->miss_reason = insertion->why;
    waitlist_wake(&insertion->waiters);
    release(insertion->cached);
    release(insertion->keyed.packet);
    release(insertion->output_packet);
    buffer_free(&insertion->manifest);
    free(insertion);
}

/* Starts watching the manifest's paths now, so that the first hit does not wait for that. */
static void prepare_for_hits(struct checked_manifest *checked, struct span stamped,
                             const struct request *request)
{
    struct requester requester = {request->cwd, request->base_dirs, .arrived = moment_next()};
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
        insertion->unstored = span_of("this result has failed verification");
    else
        notices_post(
            (struct notice){NOTICE_ACQUITTED, .result = sealed_id_of(&entry->id, entry->result)});
}

void cache_insert(const struct keyed_request *keyed, const struct compile_output *output,
                  struct cached_result *cached, struct span why, struct waiter *stored)
{
    struct insertion *insertion = NEW(struct insertion);
    insertion->keyed = *keyed;
    retain(keyed->packet);
    insertion->output_packet = retain(output->packet);
    insertion->cached = retain(cached);
    insertion->why = xstring(why);
    insertion->unstored = output->why_unstored;
    struct span manifest = output->manifest;
    manifest_conceal(manifest, keyed->request.toolchain.environment, &insertion->manifest);
    insertion->entry = (struct entry){
        .id = {keyed->key, digest_of(xspan(&insertion->manifest))},
        .manifest = xspan(&insertion->manifest),
        .result = output->result,
        .source = keyed->content,
        .compile_time = cached->compile_time,
    };
    review_condemnation(insertion);

    struct checked_manifest *checked =
        insertion->unstored.size ? NULL : checked_manifest_decode(manifest);
    if (checked) {
        cached->memory_only =
            cached->result.verdict != VERDICT_OK &&
            !compiler_missed_header(keyed->request.toolchain.compiler, &cached->result);
        cached->unsaved = db_why_not_saving(); /* in case the reply cannot wait for the write */
        index_add(&insertion->entry, checked, cached);
        prepare_for_hits(checked, output->stamped_manifest, &keyed->request);
        if (cached->memory_only)
            insertion->unstored =
                span_of("it does not compile, which is remembered in memory only");
    } else if (!insertion->unstored.size) {
        insertion->unstored = span_of("the worker sent no manifest");
    }
    release(checked);

    TAILQ_INIT(&insertion->waiters);
    waitlist_park(&insertion->waiters, stored, NULL);
    index_save_uses();
    task_on_database(&insertion->task, write_insertion, finish_insertion);
}

struct shared_insertion {
    struct task task;
    struct buffer entries;
    struct buffer removed;
};

static void write_shared(struct task *task)
{
    struct shared_insertion *insertion = (struct shared_insertion *)task;
    size_t count;
    for (const struct encoded_entry *encoded = encoded_entries_in(&insertion->entries, &count);
         count; count--)
        store_put(&encoded++->entry, &insertion->removed);
}

static void finish_shared(struct task *task)
{
    struct shared_insertion *insertion = (struct shared_insertion *)task;
    cache_note_evictions(&insertion->removed);
    encoded_entries_free(&insertion->entries);
    free(insertion);
}

static void drop_condemned(struct buffer *entries)
{
    size_t count;
    size_t kept = 0;
    struct encoded_entry *items = encoded_entries_in(entries, &count);
    for (size_t i = 0; i < count; i++) {
        if (is_condemned(&items[i].id, items[i].entry.result))
            encoded_entry_free(&items[i]);
        else
            items[kept++] = items[i];
    }
    entries->size = kept * sizeof *items;
    if (!kept)
        buffer_free(entries);
}

size_t cache_insert_shared(struct buffer *entries)
{
    drop_condemned(entries);
    size_t count;
    const struct encoded_entry *encoded = encoded_entries_in(entries, &count);
    if (!count)
        return 0;
    for (const struct encoded_entry *end = encoded + count; encoded < end; encoded++) {
        struct cached_result *cached =
            cached_result_copy(encoded->entry.result, encoded->entry.compile_time);
        bool is_concealed = manifest_is_concealed(encoded->entry.manifest);
        struct checked_manifest *checked = NULL;
        if (!is_concealed)
            checked = checked_manifest_decode(encoded->entry.manifest);
        if (cached && (checked || is_concealed)) {
            cached->unsaved = db_why_not_saving();
            index_add(&encoded->entry, checked, cached);
        }
        release(cached);
        release(checked);
    }
    struct shared_insertion *insertion = NEW(struct shared_insertion);
    insertion->entries = *entries;
    *entries = (struct buffer){0};
    index_save_uses();
    task_on_database(&insertion->task, write_shared, finish_shared);
    return count;
}

struct removal {
    struct task task;
    struct entry_id id;
};

/* Reading a condemned result removes it, and leaves another result under the same id alone. */
static void write_removal(struct task *task)
{
    struct buffer result = {0};
    store_result(&((struct removal *)task)->id, &result);
    buffer_free(&result);
}

static void remove_if_condemned(const struct entry_id *id)
{
    struct buffer ids = {0};
    buffer_append(&ids, id, sizeof *id);
    index_forget(&ids);
    buffer_free(&ids);
    struct removal *removal = NEW(struct removal);
    removal->id = *id;
    task_on_database(&removal->task, write_removal, task_free);
}

void cache_remove_condemned(const struct entry_id *id)
{
    struct buffer list = {0};
    index_manifests(&id->key, &list);
    if (!digest_is_listed(&id->manifest, xspan(&list)))
        buffer_append(&list, &id->manifest, sizeof id->manifest);
    const struct digest *manifests = (const void *)list.data;
    for (size_t i = 0; i < xspan(&list).size / sizeof *manifests; i++)
        remove_if_condemned(&(struct entry_id){id->key, manifests[i]});
    buffer_free(&list);
    index_reread(&id->key); /* for the key's sound entries */
}

struct note {
    struct task task;
    char *name;
    char *reason;
};

static void write_note(struct task *task)
{
    const struct note *note = (struct note *)task;
    free(explain_record(&(struct entry){.name = span_of(note->name)}, span_of(note->reason),
                        (struct span){0}));
}

static void free_note(struct task *task)
{
    struct note *note = (struct note *)task;
    free(note->name);
    free(note->reason);
    free(note);
}

void cache_note_uncached(struct span name, const char *what, struct span reason)
{
    struct note *note = NEW(struct note);
    note->name = xstring(name);
    note->reason = xformat("%s: %.*s", what, SPAN_ARG(reason));
    task_on_database(&note->task, write_note, free_note);
}
