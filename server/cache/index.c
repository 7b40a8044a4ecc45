#include "server/cache/index.h"

#include <assert.h>
#include <stdlib.h>

#include "common/clock.h"
#include "server/base/table.h"
#include "server/base/task.h"
#include "server/cache/concealed.h"
#include "server/cache/condemned.h"
#include "server/cache/database.h"
#include "server/cache/database_reader.h"
#include "server/cache/suspects.h"

struct variant {
    struct key_slot *slot;
    TAILQ_ENTRY(variant) link;
    struct digest manifest; /* of the stored form, which is half of the entry's id */
    /* A concealed manifest waits here for a request's variables, and `checked` is NULL until then.
     * With neither, the manifest could not be revealed, and never holds. */
    struct buffer concealed;
    struct checked_manifest *checked;
    struct cached_result *cached; /* NULL until it is needed */
    bool loading;
    int64_t compile_time;
    uint64_t unsaved_hits; /* if any, it is on the `used` list */
    int64_t last_used;
    TAILQ_ENTRY(variant) used_link;
};

TAILQ_HEAD(variant_list, variant);

/* All that is in memory for one key. Any variant can be a hit. But other daemons add to the store,
 * so a request misses only if the store has been asked for the rest since it arrived. */
struct key_slot {
    struct table_entry entry;
    struct digest key;
    moment read;       /* when the store's writer was last asked; or 0 */
    moment read_aside; /* likewise, its reader */
    bool reading;
    struct variant_list variants; /* the most recently used first */
    struct waitlist waiters;
    TAILQ_ENTRY(key_slot) link;
};

/* Tasks name entries by id, not by pointer, so a slot can be dropped at any time. */
struct store_read {
    struct task task;
    struct entry_id id;
    struct buffer known; /* digests of manifests */
    bool is_for_result;
    bool aside; /* it is the reader's */
    moment began;
    struct buffer data;
    bool found;
};

static struct table slots;
static TAILQ_HEAD(, key_slot) oldest_first = TAILQ_HEAD_INITIALIZER(oldest_first);
static struct variant_list used = TAILQ_HEAD_INITIALIZER(used);
static size_t footprint;

static void set_result(struct variant *variant, struct cached_result *cached)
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

static struct key_slot *find_slot(const struct digest *key)
{
    return table_find(&slots, digest_span(key));
}

static struct key_slot *use_slot(const struct digest *key)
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

static struct variant *find_variant(const struct key_slot *slot, const struct digest *manifest)
{
    struct variant *variant;
    TAILQ_FOREACH (variant, &slot->variants, link)
        if (digest_equal(&variant->manifest, manifest))
            break;
    return variant;
}

/* The manifest is `checked`; or if that is NULL, `concealed`. */
static struct variant *find_or_add_variant(struct key_slot *slot, const struct digest *manifest,
                                           struct checked_manifest *checked, struct span concealed)
{
    struct variant *variant = find_variant(slot, manifest);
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

/* Any request with the variant's key has the same variables. Returns whether the variant now has a
 * checked manifest. */
static bool reveal(struct variant *variant, const struct request *request)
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

static void move_to_front(struct variant *variant)
{
    TAILQ_REMOVE(&variant->slot->variants, variant, link);
    TAILQ_INSERT_HEAD(&variant->slot->variants, variant, link);
}

static void drop_variant(struct key_slot *slot, struct variant *variant)
{
    if (variant->unsaved_hits)
        TAILQ_REMOVE(&used, variant, used_link);
    TAILQ_REMOVE(&slot->variants, variant, link);
    set_result(variant, NULL);
    release(variant->checked);
    drop_concealed(variant);
    assert(footprint >= sizeof *variant);
    footprint -= sizeof *variant;
    free(variant);
}

static void drop_variants(struct key_slot *slot)
{
    for (struct variant *variant = TAILQ_FIRST(&slot->variants), *next; variant; variant = next) {
        next = TAILQ_NEXT(variant, link);
        drop_variant(slot, variant);
    }
}

/* Unless someone is waiting for it, or a read counts on what it has. */
static void drop_slot(struct key_slot *slot)
{
    if (!TAILQ_EMPTY(&slot->waiters) || slot->reading)
        return;
    drop_variants(slot);
    TAILQ_REMOVE(&oldest_first, slot, link);
    table_remove(&slots, slot);
    footprint -= sizeof *slot;
    free(slot);
}

static void free_read(struct task *task)
{
    buffer_free(&((struct store_read *)task)->known);
    buffer_free(&((struct store_read *)task)->data);
    free(task);
}

static void read_variants(struct task *task)
{
    struct store_read *read = (struct store_read *)task;
    read->began = moment_next();
    store_variants(&read->id.key, xspan(&read->known), &read->data);
    read->found = read->data.size;
}

static void take_variants(struct task *task)
{
    struct store_read *read = (struct store_read *)task;
    struct key_slot *slot = use_slot(&read->id.key);
    struct stored_variant *stored = (void *)read->data.data;
    for (size_t i = 0; i < xspan(&read->data).size / sizeof *stored; i++) {
        struct checked_manifest *checked = NULL;
        if (stored[i].manifest)
            checked = checked_manifest_adopt(&stored[i].id, stored[i].manifest);
        struct variant *variant =
            find_or_add_variant(slot, &stored[i].id, checked, xspan(&stored[i].concealed));
        variant->compile_time = stored[i].compile_time;
        release(checked);
        buffer_free(&stored[i].concealed);
    }
    *(read->aside ? &slot->read_aside : &slot->read) = read->began;
    slot->reading = false;
    free_read(task);
    waitlist_wake(&slot->waiters);
}

static void read_result(struct task *task)
{
    struct store_read *read = (struct store_read *)task;
    read->found = store_result(&read->id, &read->data);
}

static void take_result(struct task *task)
{
    struct store_read *read = (struct store_read *)task;
    struct key_slot *slot = use_slot(&read->id.key);
    struct variant *variant = find_variant(slot, &read->id.manifest);
    /* The result may have been condemned since it was read. */
    if (variant && !variant->cached && read->found &&
        !is_condemned(&read->id, xspan(&read->data))) {
        struct cached_result *cached = cached_result_decode(read->data, variant->compile_time);
        read->data = (struct buffer){0};
        set_result(variant, cached);
        release(cached);
    }
    if (variant && !variant->cached)
        drop_variant(slot, variant);
    free_read(task);
    waitlist_wake(&slot->waiters);
}

static void ask_writer(struct store_read *read)
{
    if (read->is_for_result)
        task_on_database(&read->task, read_result, take_result);
    else
        task_on_database(&read->task, read_variants, take_variants);
}

static void take_from_reader(struct task *task)
{
    struct store_read *read = (struct store_read *)task;
    if (read->found) {
        (read->is_for_result ? take_result : take_variants)(task);
        return;
    }
    buffer_free(&read->data);
    read->aside = false;
    ask_writer(read);
}

/* Background requests come by the hundred, and would hold up the reader. */
static void start_reading(const struct key_slot *slot, const struct variant *variant,
                          const struct requester *requester)
{
    struct store_read *read = NEW(struct store_read);
    read->id.key = slot->key;
    read->is_for_result = variant;
    if (variant)
        read->id.manifest = variant->manifest;
    else
        index_manifests(&slot->key, &read->known);
    read->aside = database_is_busy() && db_reader_is_possible() &&
                  !requester->request->sharing.background &&
                  (variant || slot->read_aside < requester->arrived);
    if (read->aside)
        task_on_reader(&read->task, variant ? read_result : read_variants, take_from_reader);
    else
        ask_writer(read);
}

/* One search of a slot. */
struct variant_search {
    const struct requester *requester;
    struct waiter *waiter;
    struct buffer *why;
    struct path_query query;
    bool parked; /* on the reading of an old entry's headers */
};

/* Of a variant whose manifest holds. */
static bool is_sound(const struct variant *variant, struct variant_search *search)
{
    enum suspicion suspicion = suspects_judge(variant->checked, search->requester,
                                              search->parked ? NULL : search->waiter, search->why);
    search->parked |= suspicion == ENTRY_BEING_READ;
    return suspicion == ENTRY_SOUND;
}

static struct variant *find_holding(const struct key_slot *slot, struct variant_search *search)
{
    struct variant *variant;
    TAILQ_FOREACH (variant, &slot->variants, link)
        if (reveal(variant, search->requester->request) &&
            checked_manifest_is_current(variant->checked, search->requester) &&
            is_sound(variant, search))
            return variant;
    struct buffer *why = search->why->size ? NULL : search->why;
    TAILQ_FOREACH (variant, &slot->variants, link) {
        if (!variant->checked)
            continue;
        if (checked_manifest_validate(variant->checked, search->requester, &search->query, why) ==
                MANIFEST_HOLDS &&
            is_sound(variant, search))
            return variant;
        why = NULL;
    }
    return NULL;
}

enum lookup index_find(const struct digest *key, const struct requester *requester,
                       struct waiter *waiter, struct cached_result **cached, struct buffer *why)
{
    struct key_slot *slot = use_slot(key);
    struct variant_search search = {.requester = requester, .waiter = waiter, .why = why};
    struct variant *variant = find_holding(slot, &search);
    if (variant)
        waiter_cancel(waiter);
    bool checking = path_query_send(&search.query, variant || search.parked ? NULL : waiter);
    if (!variant && (checking || search.parked))
        return LOOKUP_PARKED;
    if (!variant && slot->read > requester->arrived)
        return LOOKUP_MISS;
    if (variant && variant->cached) {
        if (variant->unsaved_hits++ == 0)
            TAILQ_INSERT_TAIL(&used, variant, used_link);
        assert(!waiter->list); /* or it would be woken after its reply */
        variant->last_used = clock_wall();
        move_to_front(variant);
        *cached = variant->cached;
        return LOOKUP_HIT;
    }
    if (variant ? !variant->loading : !slot->reading)
        start_reading(slot, variant, requester);
    if (variant)
        variant->loading = true;
    else
        slot->reading = true;
    waitlist_park(&slot->waiters, waiter, THE_DATABASE);
    return LOOKUP_PARKED;
}

void index_add(const struct entry *entry, struct checked_manifest *checked,
               struct cached_result *cached)
{
    struct key_slot *slot = use_slot(&entry->id.key);
    struct variant *variant =
        find_or_add_variant(slot, &entry->id.manifest, checked, entry->manifest);
    variant->compile_time = cached->compile_time;
    set_result(variant, cached);
    move_to_front(variant);

    /* Most failures never reach the store, so its limit does not bound them. */
    size_t count = 0;
    TAILQ_FOREACH (variant, &slot->variants, link)
        count++;
    if (count > STORE_VARIANT_LIMIT)
        drop_variant(slot, TAILQ_LAST(&slot->variants, variant_list));
}

void index_manifests(const struct digest *key, struct buffer *ids)
{
    const struct key_slot *slot = find_slot(key);
    for (const struct variant *variant = slot ? TAILQ_FIRST(&slot->variants) : NULL; variant;
         variant = TAILQ_NEXT(variant, link))
        buffer_append(ids, &variant->manifest, sizeof variant->manifest);
}

void index_reread(const struct digest *key)
{
    struct key_slot *slot = find_slot(key);
    if (slot)
        slot->read = 0;
}

void index_forget(const struct buffer *removed)
{
    const struct entry_id *ids = (const void *)removed->data;
    for (size_t i = 0; i < xspan(removed).size / sizeof *ids; i++) {
        struct key_slot *slot = find_slot(&ids[i].key);
        struct variant *variant = slot ? find_variant(slot, &ids[i].manifest) : NULL;
        if (variant)
            drop_variant(slot, variant);
        if (slot && TAILQ_EMPTY(&slot->variants))
            drop_slot(slot);
    }
}

void index_forget_all(void)
{
    for (struct key_slot *slot = TAILQ_FIRST(&oldest_first), *next; slot; slot = next) {
        next = TAILQ_NEXT(slot, link);
        drop_variants(slot);
        drop_slot(slot);
    }
}

static void write_uses(struct task *task)
{
    struct span uses = xspan(&((struct store_read *)task)->data);
    store_note_uses((const void *)uses.data, uses.size / sizeof(struct entry_use));
}

void index_save_uses(void)
{
    if (TAILQ_EMPTY(&used))
        return;
    struct store_read *read = NEW(struct store_read);
    struct variant *variant;
    TAILQ_FOREACH (variant, &used, used_link) {
        struct entry_use use = {
            {variant->slot->key, variant->manifest}, variant->last_used, variant->unsaved_hits};
        buffer_append(&read->data, &use, sizeof use);
        variant->unsaved_hits = 0;
    }
    TAILQ_INIT(&used);
    task_on_database(&read->task, write_uses, free_read);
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
        drop_slot(slot);
    }
}
