/* The "import" call, which copies a bundle's entries into the cache. The whole bundle is checked
 * first, so that a damaged bundle adds nothing. Then the cache admits a batch of entries at a time,
 * while a pool task unpacks the next batch. */
#include <stdlib.h>

#include "server/cache/admission.h"
#include "server/cache/signature.h"
#include "server/daemon/bundle_call.h"
#include "server/daemon/bundle_transfer.h"
#include "server/share/bundle_read.h"

enum { BATCH_BYTES = 4 << 20, BATCH_ENTRIES = 1024 };

struct importer {
    struct task task;
    struct bundle_call base;
    struct bundle *bundle;
    size_t next_entry;
    bool is_unpacking;   /* the pool task is using `bundle`, `next_entry` and the next three */
    struct buffer batch; /* see encoded_entries_in() */
    bool is_unreadable;
    struct error read_error;
    bool is_admitting;
    struct admission admission;
    uint64_t added;
    uint64_t present;
    uint64_t refused;
    uint64_t evicted; /* to make room, or not kept for lack of room */
};

static void check_bundle(struct task *task)
{
    struct importer *importer = (struct importer *)task;
    struct bundle_call *call = &importer->base;
    if (!call->failed)
        importer->bundle = bundle_open(call->path, &call->error);
    call->failed = !importer->bundle;
    if (call->failed)
        return;
    bundle_order_by_place(importer->bundle);
    for (size_t i = 0; i < bundle_count(importer->bundle) && !call->failed; i++) {
        struct encoded_entry encoded;
        call->failed = !bundle_read(importer->bundle, i, &encoded, &call->error);
        encoded_entry_free(&encoded);
    }
}

static bool has_more_entries(const struct importer *importer)
{
    return importer->next_entry < bundle_count(importer->bundle);
}

static void unpack_batch(struct task *task)
{
    struct importer *importer = (struct importer *)task;
    size_t bytes = 0;
    for (size_t i = 0; i < BATCH_ENTRIES && bytes < BATCH_BYTES && has_more_entries(importer);
         i++) {
        struct encoded_entry encoded;
        importer->is_unreadable =
            !bundle_read(importer->bundle, importer->next_entry++, &encoded, &importer->read_error);
        if (importer->is_unreadable)
            return;
        encoded_entry_compress(&encoded);
        signature_check(&encoded);
        buffer_append(&importer->batch, &encoded, sizeof encoded);
        bytes += encoded.manifest.size + encoded.contents.size;
    }
}

static task_step continue_import;

static void on_batch_admitted(struct admission *admission)
{
    struct importer *importer = CONTAINER_OF(admission, struct importer, admission);
    importer->is_admitting = false;
    importer->added += admission->import.added;
    importer->present += admission->import.present;
    importer->refused += admission->untrusted;
    importer->evicted += admission->evicted + admission->import.not_kept;
    if (admission->import.trouble) {
        error_set(&importer->base.error, ERROR_SERVICE, "cannot write to the cache: %s",
                  admission->import.trouble);
        importer->base.failed = true;
    }
    continue_import(&importer->task);
}

static void on_batch_unpacked(struct task *task)
{
    struct importer *importer = (struct importer *)task;
    importer->is_unpacking = false;
    if (importer->is_unreadable) {
        importer->base.error = importer->read_error;
        importer->base.failed = true;
    }
    continue_import(task);
}

static void admit_batch(struct importer *importer)
{
    importer->is_admitting = true;
    importer->admission =
        (struct admission){.origin = ORIGIN_IMPORTED,
                           .trusted_keys = xspan(&importer->base.keys.trusted_keys),
                           .done = on_batch_admitted};
    admission_add_encoded(&importer->admission, &importer->batch);
    cache_admit(&importer->admission);
}

static void finish_import(struct importer *importer)
{
    struct writer reply = {0};
    frame_begin(&reply, "reply", importer->base.call.id);
    put_uint(put_key(&reply, "added"), importer->added);
    put_uint(put_key(&reply, "present"), importer->present);
    put_uint(put_key(&reply, "evicted"), importer->evicted);
    if (importer->base.keys.trusted_keys.size)
        put_uint(put_key(&reply, "refused"), importer->refused);
    encoded_entries_free(&importer->batch);
    bundle_close(importer->bundle);
    bundle_call_end(&importer->base, &reply);
    free(importer);
}

static void continue_import(struct task *task)
{
    struct importer *importer = (struct importer *)task;
    if (importer->is_unpacking || importer->is_admitting)
        return;
    if (bundle_call_is_wanted(&importer->base)) {
        if (importer->batch.size)
            admit_batch(importer);
        importer->is_unpacking = has_more_entries(importer);
        if (importer->is_unpacking)
            task_on_pool(task, unpack_batch, on_batch_unpacked);
    }
    if (!importer->is_unpacking && !importer->is_admitting)
        finish_import(importer);
}

void transfer_import(struct connection *connection, struct packet *packet)
{
    struct importer *importer = NEW(struct importer);
    bundle_call_begin(&importer->base, connection, packet);
    task_on_pool(&importer->task, check_bundle, continue_import);
}
