#include "server/daemon/bundle_transfer.h"

#include <stdlib.h>

#include "common/clock.h"
#include "server/base/table.h"
#include "server/base/task.h"
#include "server/cache/condemned.h"
#include "server/cache/database.h"
#include "server/cache/insert.h"
#include "server/daemon/activity.h"
#include "server/share/bundle_read.h"
#include "server/share/bundle_write.h"
#include "server/share/outgoing.h"

enum { BATCH_BYTES = 4 << 20, BATCH_ENTRIES = 256 };

struct transfer {
    struct task task;
    struct call call;
    char *path;
    bool failed;
    struct error error;
    size_t next;
    size_t count;
    struct buffer entries; /* the batch under way */
    size_t written;        /* of an export, in all; of an import, from that batch */

    /* An export's. */
    mode_t mode;
    bool everything;
    struct store_walk walk;
    struct buffer ids;
    struct bundler *bundler;
    struct bundle_totals totals;
    struct buffer left_out; /* a line for each entry that was asked for and may not be shared */

    /* An import's. */
    struct bundle *bundle;
    struct buffer removed;
    uint64_t added, present, evicted;
};

static struct transfer *begin(struct connection *connection, const struct packet *packet)
{
    struct transfer *transfer = NEW(struct transfer);
    call_begin(&transfer->call, connection, packet, NULL);
    transfer->path = xstring(get_bytes(get_field(packet->frame.body, "path")));
    if (transfer->path[0] != '/')
        transfer->failed = !error_set(&transfer->error, ERROR_INVALID,
                                      "bad request: \"path\" is not an absolute path");
    activity_begin();
    index_save_uses();
    return transfer;
}

/* A client that has gone, at a Ctrl-C perhaps, no longer wants it. */
static bool goes_on(struct transfer *transfer)
{
    transfer->failed |= !transfer->call.connection;
    return !transfer->failed &&
           (transfer->everything ? !transfer->walk.ended : transfer->next < transfer->count);
}

static bool batch_has_room(const struct transfer *transfer, size_t bytes)
{
    return transfer->next < transfer->count && !transfer->failed && bytes < BATCH_BYTES &&
           transfer->entries.size < BATCH_ENTRIES * sizeof(struct encoded_entry);
}

static size_t add_to_batch(struct transfer *transfer, const struct encoded_entry *encoded)
{
    buffer_append(&transfer->entries, encoded, sizeof *encoded);
    return encoded->manifest.size + encoded->contents.size;
}

/* Writes a reply of three numbers, unless it has failed. */
static void finish(struct transfer *transfer, const char *const names[3], const uint64_t values[3])
{
    struct writer writer = {0};
    if (transfer->failed)
        call_fail(&transfer->call, &transfer->error);
    frame_begin(&writer, "reply", transfer->call.id);
    for (size_t i = 0; i < 3; i++)
        put_uint(put_key(&writer, names[i]), values[i]);
    if (transfer->left_out.size)
        put_bytes(put_key(&writer, "warning"), xspan(&transfer->left_out));
    call_reply(&transfer->call, &writer, NULL);
    buffer_free(&transfer->left_out);
    buffer_free(&transfer->ids);
    free(transfer->path);
    free(transfer);
    activity_end();
}

/* ---- Export: read a batch and pack it, again and again; then commit. ---- */

static void drop_repeats(struct buffer *ids)
{
    size_t count = xspan(ids).size / sizeof(struct entry_id);
    struct entry_id *items = (void *)ids->data;
    struct table_entry *entries = xcalloc(count, sizeof *entries);
    struct table seen = {0};
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        items[kept] = items[i];
        struct span id = {(const char *)&items[kept], sizeof *items};
        if (!table_find(&seen, id))
            table_add(&seen, &entries[kept++], id);
    }
    ids->size = kept * sizeof *items;
    while (kept)
        table_remove(&seen, &entries[--kept]);
    free(entries);
}

static void open_export(struct task *task)
{
    struct transfer *transfer = (struct transfer *)task;
    drop_repeats(&transfer->ids);
    transfer->count = xspan(&transfer->ids).size / sizeof(struct entry_id);
    if (!transfer->failed)
        transfer->bundler = bundler_open(transfer->path, transfer->mode, &transfer->error);
    transfer->failed = !transfer->bundler;
}

static bool next_to_export(struct transfer *transfer, struct entry_id *id)
{
    if (transfer->everything)
        return store_walk_on(&transfer->walk, id);
    if (transfer->next == transfer->count)
        return false;
    memcpy(id, xspan(&transfer->ids).data + transfer->next++ * sizeof *id, sizeof *id);
    return true;
}

static void read_from_store(struct task *task)
{
    struct transfer *transfer = (struct transfer *)task;
    int64_t end = clock_now() + SLICE_NANOSECONDS;
    for (struct entry_id id; !transfer->failed && next_to_export(transfer, &id);) {
        struct encoded_entry encoded;
        if (store_encoded_entry(&id, &encoded))
            add_to_batch(transfer, &encoded);
        else if (!transfer->everything)
            transfer->failed =
                !error_set(&transfer->error, ERROR_SERVICE,
                           "the cache has not kept all that the bundle needs: %s",
                           db_why_not_saving() ? db_why_not_saving() : "raise WARMJIT_MAX_SIZE");
        if (clock_now() > end)
            break;
    }
}

static void pack(struct task *task)
{
    struct transfer *transfer = (struct transfer *)task;
    size_t count;
    struct encoded_entry *entries = encoded_entries_in(&transfer->entries, &count);
    for (size_t i = 0; i < count && !transfer->failed; i++) {
        struct error why;
        if (!outgoing_prepare(&entries[i], &why)) {
            if (!transfer->everything)
                buffer_printf(&transfer->left_out, "%.*s may not be shared: %s\n",
                              SPAN_ARG(entries[i].entry.name), why.text);
            continue;
        }
        transfer->failed = !bundler_add(transfer->bundler, &entries[i], &transfer->error);
        transfer->written++;
    }
    encoded_entries_free(&transfer->entries);
}

/* An empty bundle starts a job cold without a word, and one on the wrong node is easy to make. */
static bool is_worth_writing(struct transfer *transfer)
{
    if (transfer->written)
        return true;
    struct span left_out = xspan(&transfer->left_out);
    if (left_out.size) {
        struct span first = span_cut(&left_out, '\n');
        return error_set(&transfer->error, ERROR_INVALID,
                         "there is no kernel to export, so %s is not written; %.*s", transfer->path,
                         SPAN_ARG(first));
    }
    struct bundle *old =
        transfer->everything ? bundle_open(transfer->path, &transfer->error) : NULL;
    bool harmless = transfer->everything && !(old && bundle_count(old));
    bundle_close(old);
    return harmless || error_set(&transfer->error, ERROR_INVALID, "%s, so %s is not written",
                                 transfer->everything ? "this node's cache is empty"
                                                      : "there is no kernel to export",
                                 transfer->path);
}

static void commit(struct task *task)
{
    struct transfer *transfer = (struct transfer *)task;
    transfer->failed = transfer->failed || !is_worth_writing(transfer) ||
                       !bundler_commit(transfer->bundler, &transfer->totals, &transfer->error);
    bundler_free(transfer->bundler);
}

static void on_committed(struct task *task)
{
    struct transfer *transfer = (struct transfer *)task;
    const struct bundle_totals *totals = &transfer->totals;
    finish(transfer, (const char *[]){"entries", "bytes", "raw_bytes"},
           (uint64_t[]){totals->entries, totals->bytes, totals->raw_bytes});
}

static task_step on_packed;

static void on_read_from_store(struct task *task)
{
    task_on_pool(task, pack, on_packed);
}

static void on_packed(struct task *task)
{
    if (goes_on((struct transfer *)task))
        task_on_database(task, read_from_store, on_read_from_store);
    else
        task_on_pool(task, commit, on_committed);
}

void transfer_export(struct connection *connection, struct packet *packet)
{
    struct transfer *transfer = begin(connection, packet);
    wire_value mode = get_field(packet->frame.body, "mode");
    struct span ids = get_bytes(get_field(packet->frame.body, "entries"));
    transfer->mode = mode ? (mode_t)(get_uint(mode) & 0666) : 0600;
    transfer->everything = !ids.data;
    buffer_append(&transfer->ids, ids.data, ids.size);
    task_on_pool(&transfer->task, open_export, on_packed);
}

/* ---- Import: check all of it; then unpack a batch and store it, again and again. ---- */

static void check(struct task *task)
{
    struct transfer *transfer = (struct transfer *)task;
    transfer->bundle = transfer->failed ? NULL : bundle_open(transfer->path, &transfer->error);
    transfer->failed = !transfer->bundle;
    if (transfer->failed)
        return;
    transfer->count = bundle_count(transfer->bundle);
    bundle_order_by_place(transfer->bundle);
    for (size_t i = 0; i < transfer->count && !transfer->failed; i++) {
        struct encoded_entry encoded;
        transfer->failed = !bundle_read(transfer->bundle, i, &encoded, &transfer->error);
        encoded_entry_free(&encoded);
    }
}

static void unpack(struct task *task)
{
    struct transfer *transfer = (struct transfer *)task;
    for (size_t bytes = 0; batch_has_room(transfer, bytes); transfer->next++) {
        struct encoded_entry encoded;
        transfer->failed =
            !bundle_read(transfer->bundle, transfer->next, &encoded, &transfer->error);
        bytes += transfer->failed ? 0 : add_to_batch(transfer, &encoded);
    }
}

static void write_entry(struct transfer *transfer, const struct encoded_entry *encoded)
{
    if (is_condemned(&encoded->id, encoded->entry.result))
        return;
    if (store_has(&encoded->id)) {
        transfer->present++;
        return;
    }
    store_put(&encoded->entry, &transfer->removed);
    *(store_has(&encoded->id) ? &transfer->added : &transfer->evicted) += 1;
    if (db_trouble())
        transfer->failed = !error_set(&transfer->error, ERROR_SERVICE,
                                      "cannot write to the cache: %s", db_trouble());
}

/* The next of the batch that is to be written, or NULL. */
static const struct encoded_entry *unwritten(const struct transfer *transfer)
{
    size_t count;
    const struct encoded_entry *entries = encoded_entries_in(&transfer->entries, &count);
    return transfer->written < count && !transfer->failed ? &entries[transfer->written] : NULL;
}

static void write_some(struct task *task)
{
    struct transfer *transfer = (struct transfer *)task;
    int64_t end = clock_now() + SLICE_NANOSECONDS;
    for (const struct encoded_entry *encoded; (encoded = unwritten(transfer));) {
        write_entry(transfer, encoded);
        transfer->written++;
        if (clock_now() > end)
            break;
    }
}

static task_step on_stored;

static void write_batch(struct task *task)
{
    if (unwritten((struct transfer *)task))
        task_on_database(task, write_some, write_batch);
    else
        on_stored(task);
}

static void on_stored(struct task *task)
{
    struct transfer *transfer = (struct transfer *)task;
    size_t count;
    for (const struct encoded_entry *encoded = encoded_entries_in(&transfer->entries, &count);
         count; count--)
        index_reread(&encoded++->id.key);
    encoded_entries_free(&transfer->entries);
    transfer->written = 0;
    transfer->evicted += cache_note_evictions(&transfer->removed);
    if (goes_on(transfer)) {
        task_on_pool(task, unpack, write_batch);
        return;
    }
    bundle_close(transfer->bundle);
    finish(transfer, (const char *[]){"added", "present", "evicted"},
           (uint64_t[]){transfer->added, transfer->present, transfer->evicted});
}

void transfer_import(struct connection *connection, struct packet *packet)
{
    task_on_pool(&begin(connection, packet)->task, check, on_stored);
}
