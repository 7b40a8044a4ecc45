/* The "export" call, which writes entries of the cache into a bundle. A database task reads a batch
 * of entries and a pool task packs the batch, in turns. The bundle replaces the old file only at
 * the end. */
#include <stdlib.h>

#include "common/clock.h"
#include "server/base/alloc.h"
#include "server/base/table.h"
#include "server/base/task.h"
#include "server/cache/database.h"
#include "server/cache/store.h"
#include "server/daemon/bundle_call.h"
#include "server/daemon/bundle_transfer.h"
#include "server/share/bundle_read.h"
#include "server/share/bundle_write.h"
#include "server/share/outgoing.h"

enum { BATCH_BYTES = 1 << 20 };

struct exporter {
    struct task task;
    struct bundle_call base;
    mode_t mode;

    /* Which entries to export: the whole store, or the list that the client sent. */
    bool everything;
    struct store_walk walk;
    ARRAY(struct entry_id) ids;
    size_t next_id;

    ARRAY(struct encoded_entry) batch;
    struct bundler *bundler;
    size_t written;
    size_t unsigned_count;
    struct bundle_totals totals;
    struct buffer left_out; /* a line for each entry that was asked for and may not be shared */
};

static void drop_repeated_ids(struct exporter *exporter)
{
    struct entry_id *ids = exporter->ids.items;
    struct table_entry *entries = xcalloc(exporter->ids.count, sizeof *entries);
    struct table seen = {0};
    size_t kept = 0;
    for (size_t i = 0; i < exporter->ids.count; i++) {
        ids[kept] = ids[i];
        struct span id = {(const char *)&ids[kept], sizeof *ids};
        if (!table_find(&seen, id))
            table_add(&seen, &entries[kept++], id);
    }
    exporter->ids.count = kept;
    while (kept)
        table_remove(&seen, &entries[--kept]);
    free(entries);
}

static void open_bundle(struct task *task)
{
    struct exporter *exporter = (struct exporter *)task;
    drop_repeated_ids(exporter);
    if (!exporter->base.failed)
        exporter->bundler =
            bundler_open(exporter->base.path, exporter->mode, &exporter->base.error);
    exporter->base.failed = !exporter->bundler;
}

static bool has_more_entries(const struct exporter *exporter)
{
    if (exporter->everything)
        return !exporter->walk.ended;
    return exporter->next_id < exporter->ids.count;
}

static bool take_next_id(struct exporter *exporter, struct entry_id *id)
{
    if (exporter->everything)
        return store_walk_on(&exporter->walk, id);
    if (!has_more_entries(exporter))
        return false;
    *id = exporter->ids.items[exporter->next_id++];
    return true;
}

static void fail_for_missing_entry(struct bundle_call *call)
{
    const char *why = db_why_not_saving();
    if (!why)
        why = "raise WARMJIT_MAX_SIZE";
    error_set(&call->error, ERROR_SERVICE, "the cache has not kept all that the bundle needs: %s",
              why);
    call->failed = true;
}

static void read_batch(struct task *task)
{
    struct exporter *exporter = (struct exporter *)task;
    int64_t began = clock_now();
    size_t bytes = 0;
    for (struct entry_id id; !exporter->base.failed && take_next_id(exporter, &id);) {
        struct encoded_entry encoded;
        if (store_encoded_entry(&id, &encoded))
            XARRAY_PUSH(&exporter->batch, encoded);
        else if (!exporter->everything)
            fail_for_missing_entry(&exporter->base);
        bytes += encoded.manifest.size + encoded.contents.size;
        if (bytes > BATCH_BYTES || database_slice_is_over(began))
            break;
    }
}

static void pack_entry(struct exporter *exporter, struct encoded_entry *encoded)
{
    struct error why;
    if (outgoing_prepare(encoded, &why)) {
        struct bundle_call *call = &exporter->base;
        call->failed = !outgoing_sign(encoded, xspan(&call->keys.signing_key), &call->error) ||
                       !bundler_add(exporter->bundler, encoded, &call->error);
        if (!encoded->entry.signature.size)
            exporter->unsigned_count++;
        exporter->written++;
    } else if (!exporter->everything) {
        buffer_printf(&exporter->left_out, "%.*s may not be shared: %s\n",
                      SPAN_ARG(encoded->entry.name), why.text);
    }
}

static void pack_batch(struct task *task)
{
    struct exporter *exporter = (struct exporter *)task;
    ARRAY_FOREACH (struct encoded_entry, encoded, &exporter->batch) {
        if (!exporter->base.failed)
            pack_entry(exporter, encoded);
        encoded_entry_free(encoded);
    }
    ARRAY_FREE(&exporter->batch);
}

static bool is_bundle_with_entries(const char *path)
{
    struct bundle *bundle = bundle_open(path, &(struct error){0});
    bool has_entries = bundle && bundle_count(bundle);
    bundle_close(bundle);
    return has_entries;
}

/* Fails for most exports of nothing. A job that is given an empty bundle starts cold without any
 * warning, and such a bundle is easy to make by exporting on the wrong node. */
static bool is_worth_writing(struct exporter *exporter)
{
    if (exporter->written)
        return true;
    struct error *error = &exporter->base.error;
    const char *path = exporter->base.path;
    struct span left_out = xspan(&exporter->left_out);
    if (left_out.size) {
        struct span first = span_cut(&left_out, '\n');
        return error_set(error, ERROR_INVALID,
                         "there is no kernel to export, so %s is not written; %.*s", path,
                         SPAN_ARG(first));
    }
    if (!exporter->everything)
        return error_set(error, ERROR_INVALID, "there is no kernel to export, so %s is not written",
                         path);
    if (is_bundle_with_entries(path))
        return error_set(error, ERROR_INVALID, "this node's cache is empty, so %s is not written",
                         path);
    return true;
}

static void commit_bundle(struct task *task)
{
    struct exporter *exporter = (struct exporter *)task;
    if (!exporter->base.failed)
        exporter->base.failed = !is_worth_writing(exporter);
    if (!exporter->base.failed)
        exporter->base.failed =
            !bundler_commit(exporter->bundler, &exporter->totals, &exporter->base.error);
    bundler_free(exporter->bundler);
}

static void on_committed(struct task *task)
{
    struct exporter *exporter = (struct exporter *)task;
    struct writer reply = {0};
    frame_begin(&reply, "reply", exporter->base.call.id);
    put_uint(put_key(&reply, "entries"), exporter->totals.entries);
    put_uint(put_key(&reply, "bytes"), exporter->totals.bytes);
    put_uint(put_key(&reply, "raw_bytes"), exporter->totals.raw_bytes);
    if (exporter->base.keys.signing_key.size)
        put_uint(put_key(&reply, "unsigned"), exporter->unsigned_count);
    if (exporter->left_out.size)
        put_bytes(put_key(&reply, "warning"), xspan(&exporter->left_out));
    bundle_call_end(&exporter->base, &reply);
    buffer_free(&exporter->left_out);
    ARRAY_FREE(&exporter->ids);
    free(exporter);
}

static task_step continue_export;

static void on_batch_read(struct task *task)
{
    task_on_pool(task, pack_batch, continue_export);
}

static void continue_export(struct task *task)
{
    struct exporter *exporter = (struct exporter *)task;
    if (bundle_call_is_wanted(&exporter->base) && has_more_entries(exporter))
        task_on_database(task, read_batch, on_batch_read);
    else
        task_on_pool(task, commit_bundle, on_committed);
}

void transfer_export(struct connection *connection, struct packet *packet)
{
    struct exporter *exporter = NEW(struct exporter);
    bundle_call_begin(&exporter->base, connection, packet);
    wire_value mode = get_field(packet->frame.body, "mode");
    exporter->mode = 0600;
    if (mode)
        exporter->mode = (mode_t)(get_uint(mode) & 0666);
    struct span packed_ids = get_bytes(get_field(packet->frame.body, "entries"));
    exporter->everything = !packed_ids.data;
    for (struct entry_id id; packed_ids.data && packed_ids.size >= sizeof id;) {
        memcpy(&id, packed_ids.data, sizeof id);
        packed_ids = span_from(packed_ids, sizeof id);
        XARRAY_PUSH(&exporter->ids, id);
    }
    task_on_pool(&exporter->task, open_bundle, continue_export);
}
