#include "server/cache/index_load.h"

#include <stdlib.h>

#include "server/base/task.h"
#include "server/cache/condemned.h"
#include "server/cache/database.h"
#include "server/cache/database_reader.h"

/* A read names its entry by id and not by pointer, so that a variant can be dropped meanwhile. */
struct store_read {
    struct task task;
    task_step *read; /* on the thread of the reader or the writer */
    task_step *take; /* back on the loop */
    struct entry_id id;
    bool uses_reader;
    bool found;

    /* For a key's variants. */
    struct buffer known; /* the digests of the manifests that are in memory already */
    moment began;
    struct stored_variants variants;

    /* For a result, or for a key's only variant. */
    struct buffer result;
    struct provenance provenance;
};

static void finish_read(struct store_read *read, struct key_slot *slot)
{
    buffer_free(&read->known);
    ARRAY_FREE(&read->variants);
    buffer_free(&read->result);
    free(read);
    waitlist_wake(&slot->waiters);
}

static void read_variants(struct task *task)
{
    struct store_read *read = (struct store_read *)task;
    read->began = moment_next();
    store_variants(&read->id.key, xspan(&read->known), &read->variants);
    read->found = read->variants.count > 0;
    /* Most keys have a single entry, whose result would be asked for next. */
    if (read->variants.count == 1 && !read->known.size) {
        read->id.manifest = read->variants.items[0].id;
        if (!store_result(&read->id, &read->result, &read->provenance))
            buffer_free(&read->result);
    }
}

/* Gives `variant` the result that has been read, unless the variant has a result by now. */
static void adopt_result(struct store_read *read, struct variant *variant)
{
    /* The result may have been condemned since it was read. */
    if (variant->cached || is_condemned(&read->id, xspan(&read->result)))
        return;
    struct cached_result *cached = cached_result_decode(read->result, variant->compile_time);
    read->result = (struct buffer){0};
    if (cached) {
        cached->spared_time = variant->spared_time;
        cached->provenance = read->provenance;
    }
    variant_set_result(variant, cached);
    release(cached);
}

static void take_variants(struct task *task)
{
    struct store_read *read = (struct store_read *)task;
    struct key_slot *slot = slot_use(&read->id.key);
    ARRAY_FOREACH (struct stored_variant, stored, &read->variants) {
        struct checked_manifest *checked = NULL;
        if (stored->manifest)
            checked = checked_manifest_adopt(&stored->id, stored->manifest);
        struct variant *variant =
            variant_find_or_add(slot, &stored->id, checked, xspan(&stored->concealed));
        variant->compile_time = stored->compile_time;
        variant->spared_time = stored->spared_time;
        if (read->result.size)
            adopt_result(read, variant);
        release(checked);
        buffer_free(&stored->concealed);
    }
    if (read->uses_reader)
        slot->reader_asked = read->began;
    else
        slot->writer_asked = read->began;
    slot->is_loading = false;
    finish_read(read, slot);
}

static void read_result(struct task *task)
{
    struct store_read *read = (struct store_read *)task;
    read->found = store_result(&read->id, &read->result, &read->provenance);
}

static void take_result(struct task *task)
{
    struct store_read *read = (struct store_read *)task;
    struct key_slot *slot = slot_use(&read->id.key);
    struct variant *variant = variant_find(slot, &read->id.manifest);
    if (variant && read->found)
        adopt_result(read, variant);
    if (variant && !variant->cached)
        variant_drop(variant);
    finish_read(read, slot);
}

/* The reader may lag, so only the writer can say that the store has nothing. */
static void on_reader_done(struct task *task)
{
    struct store_read *read = (struct store_read *)task;
    if (read->found) {
        read->take(task);
        return;
    }
    buffer_free(&read->result);
    read->uses_reader = false;
    task_on_database(task, read->read, read->take);
}

/* Background requests come by the hundred, and would hold up the reader. */
static bool should_try_reader(const struct requester *requester)
{
    return database_is_busy() && db_reader_is_possible() && !requester->request->sharing.background;
}

static void start_read(struct store_read *read)
{
    if (read->uses_reader)
        task_on_reader(&read->task, read->read, on_reader_done);
    else
        task_on_database(&read->task, read->read, read->take);
}

/* Another daemon may have replaced an entry that `requester` does not trust, so such an entry is
 * read again. Until then, no request can tell that the key has no such entry. */
static void forget_untrusted(struct key_slot *slot, const struct requester *requester)
{
    for (struct variant *variant = TAILQ_FIRST(&slot->variants), *next; variant; variant = next) {
        next = TAILQ_NEXT(variant, link);
        if (variant_objection(variant, requester->request->sharing.trusted_keys)) {
            variant_drop(variant);
            slot->writer_asked = 0;
        }
    }
}

void index_load_variants(struct key_slot *slot, const struct requester *requester,
                         struct waiter *waiter)
{
    if (!slot->is_loading) {
        slot->is_loading = true;
        forget_untrusted(slot, requester);
        struct store_read *read = NEW(struct store_read);
        *read = (struct store_read){.read = read_variants, .take = take_variants};
        read->id.key = slot->key;
        read->uses_reader = should_try_reader(requester) && slot->reader_asked < requester->arrived;
        index_manifests(&slot->key, &read->known);
        start_read(read);
    }
    waitlist_park(&slot->waiters, waiter, THE_DATABASE);
}

void index_load_result(struct variant *variant, const struct requester *requester,
                       struct waiter *waiter)
{
    if (!variant->is_loading) {
        variant->is_loading = true;
        struct store_read *read = NEW(struct store_read);
        *read = (struct store_read){.read = read_result, .take = take_result};
        read->id = (struct entry_id){variant->slot->key, variant->manifest};
        read->uses_reader = should_try_reader(requester);
        start_read(read);
    }
    waitlist_park(&variant->slot->waiters, waiter, THE_DATABASE);
}
