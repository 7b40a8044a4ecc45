#include "server/cache/admission.h"

#include <assert.h>
#include <stdlib.h>

#include "server/cache/concealed.h"
#include "server/cache/condemned.h"
#include "server/cache/counters.h"
#include "server/cache/database.h"
#include "server/cache/entry_summary.h"
#include "server/cache/old_releases/known_faults.h"
#include "server/cache/signature.h"
#include "server/cache/store_write.h"

static bool is_import(const struct admission *admission)
{
    return admission->origin == ORIGIN_IMPORTED;
}

static bool is_trusted(struct admission *admission, const struct candidate *candidate)
{
    const char *objection = signature_objection(&candidate->provenance, admission->trusted_keys);
    if (!objection)
        return true;
    admission->untrusted++;
    counter_increment(COUNTER_UNTRUSTED);
    if (!is_import(admission)) {
        struct key_slot *slot = slot_use(&candidate->entry->id.key);
        slot->refused.when = moment_next();
        slot->refused.origin = admission->origin;
        slot->refused.objection = objection;
    }
    return false;
}

static void drop_unfit(struct admission *admission)
{
    size_t kept = 0;
    ARRAY_FOREACH (struct candidate, candidate, &admission->candidates) {
        candidate->provenance.origin = admission->origin;
        if (!is_condemned(&candidate->entry->id, candidate->entry->result) &&
            is_trusted(admission, candidate))
            admission->candidates.items[kept++] = *candidate;
    }
    admission->candidates.count = kept;
}

/* ---- Into the index. ---- */

static void add_to_index(const struct candidate *candidate, struct checked_manifest *checked,
                         struct cached_result *cached)
{
    cached->unsaved = db_why_not_saving(); /* in case a reply does not wait for the write */
    cached->provenance = candidate->provenance;
    index_add(candidate->entry, checked, cached);
}

static void decode_into_index(const struct candidate *candidate)
{
    const struct entry *entry = candidate->entry;
    struct cached_result *cached = cached_result_copy(entry->result, entry->compile_time);
    if (cached)
        cached->spared_time = entry_summary_spared_time(entry->summary, entry->compile_time);
    bool is_concealed = manifest_is_concealed(entry->manifest);
    struct checked_manifest *checked = NULL;
    if (!is_concealed)
        checked = checked_manifest_decode(entry->manifest);
    if (cached && (checked || is_concealed))
        add_to_index(candidate, checked, cached);
    release(cached);
    release(checked);
}

static void index_candidates(const struct admission *admission)
{
    ARRAY_FOREACH (const struct candidate, candidate, &admission->candidates) {
        if (candidate->cached)
            add_to_index(candidate, candidate->checked, candidate->cached);
        else
            decode_into_index(candidate);
    }
}

/* ---- Into the store. ---- */

static bool has_more_to_write(const struct admission *admission)
{
    return admission->next < admission->candidates.count && !admission->import.trouble;
}

/* Whether the import of `candidate` would give a new signature to a stored entry that needs one. */
static bool brings_signature(const struct candidate *candidate)
{
    const struct provenance *offered = &candidate->provenance;
    if (offered->signed_as != TRULY_SIGNED)
        return false;
    const struct provenance stored = store_provenance(&candidate->entry->id);
    return !origin_is_own(stored.origin) &&
           memcmp(stored.signature.signer, offered->signature.signer, ED25519_KEY_SIZE) != 0;
}

/* Imports as many candidates as one batch holds. */
static void import_batch(struct admission *admission)
{
    struct store_batch batch = store_batch_begin(&admission->removed);
    uint64_t offered = 0;
    uint64_t added = 0;
    while (has_more_to_write(admission)) {
        const struct candidate *candidate = &admission->candidates.items[admission->next++];
        const struct entry *entry = candidate->entry;
        bool is_present = store_has(&entry->id);
        if (is_present && !brings_signature(candidate)) {
            admission->import.present++;
        } else {
            offered++;
            if (is_present)
                buffer_append(&admission->replaced, &entry->id, sizeof entry->id);
            store_batch_put(&batch, entry, &candidate->provenance);
            if (store_has(&entry->id))
                added++;
        }
        if (store_batch_is_full(&batch))
            break;
    }
    if (!store_batch_commit(&batch))
        added = 0;
    admission->import.added += added;
    admission->import.not_kept += offered - added;
    if (offered)
        admission->import.trouble = db_trouble();
}

static void write_candidates(struct task *task)
{
    struct admission *admission = (struct admission *)task;
    if (is_import(admission)) {
        import_batch(admission);
        return;
    }
    while (has_more_to_write(admission)) {
        const struct candidate *candidate = &admission->candidates.items[admission->next++];
        if (!candidate->memory_only)
            admission->unsaved =
                store_put(candidate->entry, &candidate->provenance, &admission->removed);
    }
}

static void on_written(struct task *task)
{
    struct admission *admission = (struct admission *)task;
    if (has_more_to_write(admission)) {
        task_on_database(task, write_candidates, on_written);
        return;
    }
    if (is_import(admission))
        ARRAY_FOREACH (const struct candidate, candidate, &admission->candidates)
            index_reread(&candidate->entry->id.key);
    admission->evicted = admission->removed.size / sizeof(struct entry_id);
    counter_add(COUNTER_EVICTIONS, admission->evicted);
    index_forget(&admission->removed);
    buffer_free(&admission->removed);
    index_forget(&admission->replaced);
    buffer_free(&admission->replaced);
    ARRAY_FREE(&admission->candidates);
    encoded_entries_free(&admission->encoded);
    admission->done(admission);
}

/* ---- The entrance. ---- */

void admission_add_encoded(struct admission *admission, struct buffer *entries)
{
    assert(!admission->encoded.size);
    admission->encoded = *entries;
    *entries = (struct buffer){0};
    size_t count;
    struct encoded_entry *encoded = encoded_entries_in(&admission->encoded, &count);
    for (size_t i = 0; i < count; i++) {
        signature_check(&encoded[i]);
        XARRAY_PUSH(
            &admission->candidates,
            (struct candidate){.entry = &encoded[i].entry, .provenance = encoded[i].provenance});
    }
}

size_t cache_admit(struct admission *admission)
{
    assert(admission->origin != ORIGIN_UNKNOWN && admission->done);
    drop_unfit(admission);
    if (!is_import(admission))
        index_candidates(admission);
    size_t admitted = admission->candidates.count;
    index_save_uses(); /* since the write may evict */
    task_on_database(&admission->task, write_candidates, on_written);
    return admitted;
}

static void free_admission(struct admission *admission)
{
    free(admission);
}

size_t cache_admit_fetched(enum entry_origin origin, struct span trusted_keys,
                           struct buffer *entries)
{
    assert(origin == ORIGIN_BUNDLE || origin == ORIGIN_REMOTE || origin == ORIGIN_UPSTREAM);
    if (!xspan(entries).size) {
        buffer_free(entries);
        return 0;
    }
    struct admission *admission = NEW(struct admission);
    admission->origin = origin;
    admission->trusted_keys = trusted_keys;
    admission->done = free_admission;
    admission_add_encoded(admission, entries);
    return cache_admit(admission);
}

void admission_judge(struct variant *variant, const struct requester *requester,
                     struct waiter *waiter)
{
    assert(variant->standing == VARIANT_UNJUDGED && variant->checked);
    struct known_fault fault;
    if (!known_fault_find(variant->checked, requester, waiter, &fault))
        return;
    if (fault.description) {
        variant->standing = VARIANT_RETIRED;
        variant->why_retired =
            xformat("its entry is from warmjit %s, which %s", fault.release, fault.description);
    } else {
        variant->standing = VARIANT_ORDINARY;
    }
}
