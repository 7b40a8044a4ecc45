#include "server/cache/index_memory.h"

#include <assert.h>
#include <stdlib.h>

#include "common/clock.h"
#include "server/base/task.h"
#include "server/cache/concealed.h"
#include "server/cache/signature.h"

static struct table slots;
static TAILQ_HEAD(, key_slot) oldest_first = TAILQ_HEAD_INITIALIZER(oldest_first);
static struct variant_list with_unsaved_hits = TAILQ_HEAD_INITIALIZER(with_unsaved_hits);
static size_t footprint;

/* ---- Variants. ---- */

void variant_set_result(struct variant *variant, struct cached_result *cached)
{
    footprint += cached_result_footprint(cached);
    footprint -= cached_result_footprint(variant->cached);
    retain(cached);
    release(variant->cached);
    variant->cached = cached;
    if (cached) {
        cached->is_entry = !cached->memory_only;
        cached->id = (struct entry_id){variant->slot->key, variant->manifest};
    }
}

struct variant *variant_find(const struct key_slot *slot, const struct digest *manifest)
{
    struct variant *variant;
    TAILQ_FOREACH (variant, &slot->variants, link)
        if (digest_equal(&variant->manifest, manifest))
            break;
    return variant;
}

struct variant *variant_find_or_add(struct key_slot *slot, const struct digest *manifest,
                                    struct checked_manifest *checked, struct span concealed)
{
    struct variant *variant = variant_find(slot, manifest);
    if (variant)
        return variant;
    variant = NEW(struct variant);
    variant->slot = slot;
    variant->manifest = *manifest;
    variant->checked = retain(checked);
    if (!checked)
        buffer_append(&variant->concealed, concealed.data, concealed.size);
    TAILQ_INSERT_TAIL(&slot->variants, variant, link);
    footprint += sizeof *variant + variant->concealed.size;
    return variant;
}

static void drop_concealed(struct variant *variant)
{
    footprint -= variant->concealed.size;
    buffer_free(&variant->concealed);
}

bool variant_reveal(struct variant *variant, const struct request *request)
{
    if (variant->concealed.size) {
        struct buffer manifest = {0};
        if (manifest_reveal(xspan(&variant->concealed), request->toolchain.environment, &manifest))
            variant->checked = checked_manifest_decode(xspan(&manifest));
        buffer_free(&manifest);
        drop_concealed(variant);
    }
    return variant->checked;
}

const char *variant_objection(const struct variant *variant, struct span trusted_keys)
{
    if (!trusted_keys.size || !variant->cached || variant->standing == VARIANT_RETIRED)
        return NULL;
    return signature_objection(&variant->cached->provenance, trusted_keys);
}

static void move_to_front(struct variant *variant)
{
    TAILQ_REMOVE(&variant->slot->variants, variant, link);
    TAILQ_INSERT_HEAD(&variant->slot->variants, variant, link);
}

void variant_note_hit(struct variant *variant)
{
    assert(variant->standing == VARIANT_ORDINARY);
    if (!variant->unsaved_hits)
        TAILQ_INSERT_TAIL(&with_unsaved_hits, variant, unsaved_link);
    variant->unsaved_hits++;
    variant->last_used = clock_wall();
    move_to_front(variant);
}

void variant_drop(struct variant *variant)
{
    if (variant->unsaved_hits)
        TAILQ_REMOVE(&with_unsaved_hits, variant, unsaved_link);
    TAILQ_REMOVE(&variant->slot->variants, variant, link);
    variant_set_result(variant, NULL);
    release(variant->checked);
    drop_concealed(variant);
    free(variant->why_retired);
    assert(footprint >= sizeof *variant);
    footprint -= sizeof *variant;
    free(variant);
}

/* ---- Slots. ---- */

static struct key_slot *find_slot(const struct digest *key)
{
    return table_find(&slots, digest_span(key));
}

struct key_slot *slot_use(const struct digest *key)
{
    struct key_slot *slot = find_slot(key);
    if (slot) {
        TAILQ_REMOVE(&oldest_first, slot, link);
    } else {
        slot = NEW(struct key_slot);
        slot->key = *key;
        TAILQ_INIT(&slot->variants);
        TAILQ_INIT(&slot->waiters);
        table_add(&slots, slot, digest_span(&slot->key));
        footprint += sizeof *slot;
    }
    TAILQ_INSERT_TAIL(&oldest_first, slot, link);
    return slot;
}

static void drop_variants(struct key_slot *slot)
{
    for (struct variant *variant = TAILQ_FIRST(&slot->variants), *next; variant; variant = next) {
        next = TAILQ_NEXT(variant, link);
        variant_drop(variant);
    }
}

/* A slot is in use while a request waits on it. It is also in use during a read of the store, which
 * skips the variants that the slot had when the read began. */
static void drop_slot_unless_in_use(struct key_slot *slot)
{
    if (!TAILQ_EMPTY(&slot->waiters) || slot->is_loading)
        return;
    drop_variants(slot);
    TAILQ_REMOVE(&oldest_first, slot, link);
    table_remove(&slots, slot);
    footprint -= sizeof *slot;
    free(slot);
}

/* ---- The whole index. ---- */

void index_add(const struct entry *entry, struct checked_manifest *checked,
               struct cached_result *cached)
{
    struct key_slot *slot = slot_use(&entry->id.key);
    struct variant *variant =
        variant_find_or_add(slot, &entry->id.manifest, checked, entry->manifest);
    variant->compile_time = cached->compile_time;
    variant->spared_time = cached->spared_time;
    variant_set_result(variant, cached);
    move_to_front(variant);

    /* Most failed compiles never reach the store, so the store's limit does not bound them. */
    size_t count = 0;
    TAILQ_FOREACH (variant, &slot->variants, link)
        count++;
    if (count > STORE_VARIANT_LIMIT)
        variant_drop(TAILQ_LAST(&slot->variants, variant_list));
}

const struct result *index_peek(const struct entry_id *id)
{
    const struct key_slot *slot = find_slot(&id->key);
    if (!slot)
        return NULL;
    const struct variant *variant = variant_find(slot, &id->manifest);
    if (!variant || !variant->cached)
        return NULL;
    return &variant->cached->result;
}

void index_trusted_manifests(const struct digest *key, struct span trusted_keys, struct buffer *ids)
{
    const struct key_slot *slot = find_slot(key);
    if (!slot)
        return;
    const struct variant *variant;
    TAILQ_FOREACH (variant, &slot->variants, link)
        if (!variant_objection(variant, trusted_keys))
            buffer_append(ids, &variant->manifest, sizeof variant->manifest);
}

void index_manifests(const struct digest *key, struct buffer *ids)
{
    index_trusted_manifests(key, (struct span){0}, ids);
}

void index_reread(const struct digest *key)
{
    struct key_slot *slot = find_slot(key);
    if (slot)
        slot->writer_asked = 0;
}

void index_forget_entry(const struct entry_id *id)
{
    struct key_slot *slot = find_slot(&id->key);
    if (!slot)
        return;
    struct variant *variant = variant_find(slot, &id->manifest);
    if (variant)
        variant_drop(variant);
    if (TAILQ_EMPTY(&slot->variants))
        drop_slot_unless_in_use(slot);
}

void index_forget(const struct buffer *removed)
{
    const struct entry_id *ids = (const void *)removed->data;
    for (size_t i = 0; i < xspan(removed).size / sizeof *ids; i++)
        index_forget_entry(&ids[i]);
}

void index_forget_all(void)
{
    for (struct key_slot *slot = TAILQ_FIRST(&oldest_first), *next; slot; slot = next) {
        next = TAILQ_NEXT(slot, link);
        drop_variants(slot);
        drop_slot_unless_in_use(slot);
    }
}

struct uses_to_save {
    struct task task;
    ARRAY(struct entry_use) uses;
};

static void write_uses(struct task *task)
{
    struct uses_to_save *saving = (struct uses_to_save *)task;
    store_note_uses(saving->uses.items, saving->uses.count);
    ARRAY_FREE(&saving->uses);
}

void index_save_uses(void)
{
    if (TAILQ_EMPTY(&with_unsaved_hits))
        return;
    struct uses_to_save *saving = NEW(struct uses_to_save);
    struct variant *variant;
    TAILQ_FOREACH (variant, &with_unsaved_hits, unsaved_link) {
        struct entry_use use = {
            {variant->slot->key, variant->manifest}, variant->last_used, variant->unsaved_hits};
        XARRAY_PUSH(&saving->uses, use);
        variant->unsaved_hits = 0;
    }
    TAILQ_INIT(&with_unsaved_hits);
    task_on_database(&saving->task, write_uses, task_free);
}

size_t index_footprint(void)
{
    return footprint + checked_manifests_footprint();
}

void index_trim(size_t limit)
{
    if (index_footprint() > limit)
        index_save_uses();
    for (struct key_slot *slot = TAILQ_FIRST(&oldest_first), *next;
         slot && index_footprint() > limit; slot = next) {
        next = TAILQ_NEXT(slot, link);
        drop_slot_unless_in_use(slot);
    }
}
