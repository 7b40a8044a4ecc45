#include "server/cache/index.h"

#include <stdlib.h>

#include "common/clock.h"
#include "server/base/table.h"
#include "server/base/task.h"
#include "server/cache/suspects.h"

struct variant {
    struct slot *slot;
    TAILQ_ENTRY(variant) link;
    struct claim *claim;
    struct answer *answer; /* NULL until it is needed */
    bool loading;
    int64_t compile_time;
    uint64_t unsaved_hits; /* if any, it is on the `used` list */
    int64_t last_used;
    TAILQ_ENTRY(variant) used_link;
};

TAILQ_HEAD(variant_list, variant);

struct slot {
    struct table_entry entry;
    struct digest key;
    enum { SLOT_UNREAD, SLOT_READING, SLOT_READ } state; /* has the store been asked? */
    struct variant_list variants;                        /* the most recently used first */
    struct waitlist waiters;
    TAILQ_ENTRY(slot) link;
};

/* Tasks name entries by id, not by pointer, so a slot can be dropped at any time. */
struct errand {
    struct task task;
    struct entry_id id;
    struct buffer data;
    bool found;
};

static struct table slots;
static TAILQ_HEAD(, slot) oldest_first = TAILQ_HEAD_INITIALIZER(oldest_first);
static struct variant_list used = TAILQ_HEAD_INITIALIZER(used);
static size_t footprint;

static void destroy_answer(struct shared *shared)
{
    struct answer *answer = (struct answer *)shared;
    document_free(&answer->document);
    buffer_free(&answer->bytes);
    free(answer);
}

struct answer *answer_decode(struct buffer bytes, int64_t compile_time)
{
    struct answer *answer = NEW(struct answer);
    struct error error;
    answer->shared = (struct shared){1, destroy_answer};
    answer->bytes = bytes;
    answer->compile_time = compile_time;
    if (document_parse(&answer->document, xspan(&bytes), &error) &&
        result_get(&answer->result, &answer->document, &answer->document.root, &error))
        return answer;
    destroy_answer(&answer->shared);
    return NULL;
}

static size_t answer_footprint(const struct answer *answer)
{
    enum { PARSED_SIZE = 2048 };
    return answer ? sizeof *answer + answer->bytes.capacity + PARSED_SIZE : 0;
}

static void set_answer(struct variant *variant, struct answer *answer)
{
    footprint += answer_footprint(answer);
    footprint -= answer_footprint(variant->answer);
    retain(answer);
    release(variant->answer);
    variant->answer = answer;
    if (answer) {
        answer->filed = answer->result.verdict == VERDICT_OK;
        answer->id = (struct entry_id){variant->slot->key, *claim_id(variant->claim)};
    }
}

static struct slot *find_slot(const struct digest *key)
{
    return table_find(&slots, digest_span(key));
}

static struct slot *use_slot(const struct digest *key)
{
    struct slot *slot = find_slot(key);
    if (slot) {
        TAILQ_REMOVE(&oldest_first, slot, link);
    } else {
        slot = NEW(struct slot);
        slot->key = *key;
        TAILQ_INIT(&slot->variants);
        TAILQ_INIT(&slot->waiters);
        table_add(&slots, slot, digest_span(&slot->key));
        footprint += sizeof *slot;
    }
    TAILQ_INSERT_TAIL(&oldest_first, slot, link);
    return slot;
}

static struct variant *find_variant(const struct slot *slot, const struct digest *manifest)
{
    struct variant *variant;
    TAILQ_FOREACH (variant, &slot->variants, link)
        if (digest_equal(claim_id(variant->claim), manifest))
            break;
    return variant;
}

static struct variant *find_or_add_variant(struct slot *slot, struct claim *claim)
{
    struct variant *variant = find_variant(slot, claim_id(claim));
    if (!variant) {
        variant = NEW(struct variant);
        variant->slot = slot;
        variant->claim = retain(claim);
        TAILQ_INSERT_TAIL(&slot->variants, variant, link);
        footprint += sizeof *variant;
    }
    return variant;
}

static void move_to_front(struct variant *variant)
{
    TAILQ_REMOVE(&variant->slot->variants, variant, link);
    TAILQ_INSERT_HEAD(&variant->slot->variants, variant, link);
}

static void drop_variant(struct slot *slot, struct variant *variant)
{
    if (variant->unsaved_hits)
        TAILQ_REMOVE(&used, variant, used_link);
    TAILQ_REMOVE(&slot->variants, variant, link);
    set_answer(variant, NULL);
    release(variant->claim);
    footprint -= sizeof *variant;
    free(variant);
}

/* Unless someone is waiting for it. */
static void drop_slot(struct slot *slot)
{
    if (!TAILQ_EMPTY(&slot->waiters))
        return;
    for (struct variant *variant = TAILQ_FIRST(&slot->variants), *next; variant; variant = next) {
        next = TAILQ_NEXT(variant, link);
        drop_variant(slot, variant);
    }
    TAILQ_REMOVE(&oldest_first, slot, link);
    table_remove(&slots, slot);
    footprint -= sizeof *slot;
    free(slot);
}

static void free_errand(struct task *task)
{
    buffer_free(&((struct errand *)task)->data);
    free(task);
}

static void read_variants(struct task *task)
{
    struct errand *errand = (struct errand *)task;
    store_variants(&errand->id.key, &errand->data);
}

static void take_variants(struct task *task)
{
    struct errand *errand = (struct errand *)task;
    struct slot *slot = use_slot(&errand->id.key);
    const struct stored_variant *stored = (const void *)errand->data.data;
    for (size_t i = 0; i < xspan(&errand->data).size / sizeof *stored; i++) {
        struct claim *claim = claim_adopt(&stored[i].id, stored[i].manifest);
        find_or_add_variant(slot, claim)->compile_time = stored[i].compile_time;
        release(claim);
    }
    slot->state = SLOT_READ;
    free_errand(task);
    waitlist_wake(&slot->waiters);
}

static void read_result(struct task *task)
{
    struct errand *errand = (struct errand *)task;
    errand->found = store_result(&errand->id, &errand->data);
}

static void take_result(struct task *task)
{
    struct errand *errand = (struct errand *)task;
    struct slot *slot = use_slot(&errand->id.key);
    struct variant *variant = find_variant(slot, &errand->id.manifest);
    if (variant && !variant->answer && errand->found) {
        struct answer *answer = answer_decode(errand->data, variant->compile_time);
        errand->data = (struct buffer){0};
        set_answer(variant, answer);
        release(answer);
    }
    if (variant && !variant->answer)
        drop_variant(slot, variant);
    free_errand(task);
    waitlist_wake(&slot->waiters);
}

static void start_reading(const struct slot *slot, struct variant *variant)
{
    struct errand *errand = NEW(struct errand);
    errand->id.key = slot->key;
    if (variant) {
        errand->id.manifest = *claim_id(variant->claim);
        task_on_database(&errand->task, read_result, take_result);
    } else {
        task_on_database(&errand->task, read_variants, take_variants);
    }
}

/* One search of a slot. */
struct search {
    const struct asker *asker;
    struct waiter *waiter;
    struct buffer *why;
    struct inquiry inquiry;
    bool parked; /* on the reading of an old entry's headers */
};

/* Of a variant whose claim holds. */
static bool is_sound(const struct variant *variant, struct search *search)
{
    enum suspicion suspicion = suspects_judge(variant->claim, search->asker,
                                              search->parked ? NULL : search->waiter, search->why);
    search->parked |= suspicion == ENTRY_BEING_READ;
    return suspicion == ENTRY_SOUND;
}

static struct variant *find_holding(const struct slot *slot, struct search *search)
{
    struct variant *variant;
    TAILQ_FOREACH (variant, &slot->variants, link)
        if (claim_is_proven(variant->claim, search->asker) && is_sound(variant, search))
            return variant;
    struct buffer *why = search->why->size ? NULL : search->why;
    TAILQ_FOREACH (variant, &slot->variants, link) {
        if (claim_judge(variant->claim, search->asker, &search->inquiry, why) == CLAIM_HOLDS &&
            is_sound(variant, search))
            return variant;
        why = NULL;
    }
    return NULL;
}

enum finding index_find(const struct digest *key, const struct asker *asker, struct waiter *waiter,
                        struct answer **answer, struct buffer *why)
{
    struct slot *slot = use_slot(key);
    struct search search = {.asker = asker, .waiter = waiter, .why = why};
    struct variant *variant = find_holding(slot, &search);
    if (variant)
        waiter_cancel(waiter);
    bool checking = lookups_send(&search.inquiry, variant || search.parked ? NULL : waiter);
    if (!variant && (checking || search.parked))
        return FINDING;
    if (!variant && slot->state == SLOT_READ)
        return FOUND_NOTHING;
    if (variant && variant->answer) {
        if (variant->unsaved_hits++ == 0)
            TAILQ_INSERT_TAIL(&used, variant, used_link);
        variant->last_used = clock_wall();
        move_to_front(variant);
        *answer = variant->answer;
        return FOUND_ANSWER;
    }
    if (variant ? !variant->loading : slot->state == SLOT_UNREAD)
        start_reading(slot, variant);
    if (variant)
        variant->loading = true;
    else
        slot->state = SLOT_READING;
    waitlist_park(&slot->waiters, waiter);
    return FINDING;
}

void index_add(const struct digest *key, struct claim *claim, struct answer *answer)
{
    struct slot *slot = use_slot(key);
    struct variant *variant = find_or_add_variant(slot, claim);
    variant->compile_time = answer->compile_time;
    set_answer(variant, answer);
    move_to_front(variant);

    /* Failures never reach the store, so its limit does not bound them. */
    size_t count = 0;
    TAILQ_FOREACH (variant, &slot->variants, link)
        count++;
    if (count > STORE_VARIANT_LIMIT)
        drop_variant(slot, TAILQ_LAST(&slot->variants, variant_list));
}

void index_manifests(const struct digest *key, struct buffer *ids)
{
    const struct slot *slot = find_slot(key);
    for (const struct variant *variant = slot ? TAILQ_FIRST(&slot->variants) : NULL; variant;
         variant = TAILQ_NEXT(variant, link))
        buffer_append(ids, claim_id(variant->claim), sizeof(struct digest));
}

void index_reread(const struct digest *key)
{
    struct slot *slot = find_slot(key);
    if (slot && slot->state == SLOT_READ)
        slot->state = SLOT_UNREAD;
}

void index_forget(const struct buffer *removed)
{
    const struct entry_id *ids = (const void *)removed->data;
    for (size_t i = 0; i < xspan(removed).size / sizeof *ids; i++) {
        struct slot *slot = find_slot(&ids[i].key);
        struct variant *variant = slot ? find_variant(slot, &ids[i].manifest) : NULL;
        if (variant)
            drop_variant(slot, variant);
        if (slot && TAILQ_EMPTY(&slot->variants))
            drop_slot(slot);
    }
}

static void write_uses(struct task *task)
{
    struct span uses = xspan(&((struct errand *)task)->data);
    store_note_uses((const void *)uses.data, uses.size / sizeof(struct entry_use));
}

void index_save_uses(void)
{
    if (TAILQ_EMPTY(&used))
        return;
    struct errand *errand = NEW(struct errand);
    struct variant *variant;
    TAILQ_FOREACH (variant, &used, used_link) {
        struct entry_use use = {{variant->slot->key, *claim_id(variant->claim)},
                                variant->last_used,
                                variant->unsaved_hits};
        buffer_append(&errand->data, &use, sizeof use);
        variant->unsaved_hits = 0;
    }
    TAILQ_INIT(&used);
    task_on_database(&errand->task, write_uses, free_errand);
}

size_t index_footprint(void)
{
    return footprint + claims_footprint();
}

void index_trim(size_t limit)
{
    if (index_footprint() > limit)
        index_save_uses();
    for (struct slot *slot = TAILQ_FIRST(&oldest_first), *next; slot && index_footprint() > limit;
         slot = next) {
        next = TAILQ_NEXT(slot, link);
        drop_slot(slot);
    }
}
