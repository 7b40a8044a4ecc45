#include "server/cache/intake.h"

#include <stdlib.h>

#include "server/base/task.h"
#include "server/cache/counters.h"
#include "server/cache/explain.h"
#include "server/cache/recipe.h"

struct deposit {
    struct task task;
    struct filing filing;
    struct packet *done;
    struct new_entry entry;
    struct span unstored; /* why not, if it is not to reach the store */
    char *why;
    struct buffer removed;
    struct waitlist waiters;
};

size_t intake_evicted(struct buffer *removed)
{
    size_t count = removed->size / sizeof(struct entry_id);
    counter_add(COUNTER_EVICTIONS, count);
    index_forget(removed);
    buffer_free(removed);
    return count;
}

static void write_deposit(struct task *task)
{
    struct deposit *deposit = (struct deposit *)task;
    const struct filing *filing = &deposit->filing;
    struct buffer recipe = {0};
    recipe_encode(&filing->request, &filing->digests, &filing->toolchain, filing->compiler,
                  &recipe);
    deposit->entry.recipe = xspan(&recipe);
    explain_record(&deposit->entry, span_of(deposit->why), deposit->unstored);
    if (!deposit->unstored.size)
        store_put(&deposit->entry, &deposit->removed);
    buffer_free(&recipe);
}

static void finish_deposit(struct task *task)
{
    struct deposit *deposit = (struct deposit *)task;
    intake_evicted(&deposit->removed);
    waitlist_wake(&deposit->waiters);
    release(deposit->filing.packet);
    release(deposit->done);
    free(deposit->why);
    free(deposit);
}

/* Starts watching the claim's paths now, so that the first hit does not wait for that. */
static void prepare_for_hits(struct claim *claim, struct span stamped, struct span cwd)
{
    struct asker asker = {.cwd = cwd, .arrived = moment_next()};
    if (claim_is_proven(claim, &asker))
        return;
    struct manifest *seeds = manifest_decode(stamped);
    if (seeds)
        claims_seed(seeds, cwd);
    free(seeds);
    struct inquiry inquiry = {0};
    claim_judge(claim, &asker, &inquiry, NULL);
    lookups_send(&inquiry, NULL);
}

void intake_submit(const struct filing *filing, struct packet *done, struct answer *answer,
                   struct span why, struct waiter *stored)
{
    wire_value body = done->frame.body;
    struct deposit *deposit = NEW(struct deposit);
    deposit->filing = *filing;
    retain(filing->packet);
    deposit->done = retain(done);
    deposit->why = xstring(why);
    deposit->unstored = get_bytes(get_field(body, "unstored"));
    deposit->entry = (struct new_entry){
        .id.key = filing->key,
        .manifest = get_bytes(get_field(body, "manifest")),
        .result = get_bytes(get_field(body, "result")),
        .name = request_title(&filing->request),
        .source = filing->digests.source,
        .compile_time = answer->compile_time,
    };

    struct claim *claim = deposit->unstored.size ? NULL : claim_decode(deposit->entry.manifest);
    if (claim) {
        deposit->entry.id.manifest = *claim_id(claim);
        index_add(&filing->key, claim, answer);
        prepare_for_hits(claim, get_bytes(get_field(body, "stamped")), filing->request.cwd);
        if (answer->result.verdict != VERDICT_OK)
            deposit->unstored = span_of("it does not compile, which is remembered in memory only");
    } else if (!deposit->unstored.size) {
        deposit->unstored = span_of("the worker sent no manifest");
    }
    release(claim);

    TAILQ_INIT(&deposit->waiters);
    waitlist_park(&deposit->waiters, stored);
    index_save_uses();
    task_on_database(&deposit->task, write_deposit, finish_deposit);
}

struct shipment {
    struct task task;
    struct buffer parcels;
    struct buffer removed;
};

static void write_shipment(struct task *task)
{
    struct shipment *shipment = (struct shipment *)task;
    size_t count;
    for (const struct parcel *parcel = parcels_in(&shipment->parcels, &count); count; count--)
        store_put(&parcel++->entry, &shipment->removed);
}

static void finish_shipment(struct task *task)
{
    struct shipment *shipment = (struct shipment *)task;
    intake_evicted(&shipment->removed);
    parcels_free(&shipment->parcels);
    free(shipment);
}

size_t intake_adopt(struct buffer *parcels)
{
    size_t count;
    const struct parcel *parcel = parcels_in(parcels, &count);
    if (!count)
        return 0;
    for (const struct parcel *end = parcel + count; parcel < end; parcel++) {
        struct buffer result = {0};
        buffer_append(&result, parcel->entry.result.data, parcel->entry.result.size);
        struct answer *answer = answer_decode(result, parcel->entry.compile_time);
        struct claim *claim = claim_decode(parcel->entry.manifest);
        if (answer && claim)
            index_add(&parcel->id.key, claim, answer);
        release(answer);
        release(claim);
    }
    struct shipment *shipment = NEW(struct shipment);
    shipment->parcels = *parcels;
    *parcels = (struct buffer){0};
    index_save_uses();
    task_on_database(&shipment->task, write_shipment, finish_shipment);
    return count;
}

struct handback {
    struct task task;
    char *name;
    char *reason;
};

static void write_handback(struct task *task)
{
    const struct handback *handback = (struct handback *)task;
    explain_record(&(struct new_entry){.name = span_of(handback->name)}, span_of(handback->reason),
                   (struct span){0});
}

static void free_handback(struct task *task)
{
    struct handback *handback = (struct handback *)task;
    free(handback->name);
    free(handback->reason);
    free(handback);
}

void intake_note_handback(struct span name, const struct error *error)
{
    struct handback *handback = NEW(struct handback);
    handback->name = xstring(name);
    handback->reason = xformat("handed back: %s", error->text);
    task_on_database(&handback->task, write_handback, free_handback);
}
