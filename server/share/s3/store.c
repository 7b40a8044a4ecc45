/* A shared store in a bucket of an object store. bucket.h gives the layout, and struct store_kind,
 * in shared_store.h, describes the calls. */
#include <assert.h>

#include "common/clock.h"
#include "server/base/alloc.h"
#include "server/share/s3/lease.h"
#include "server/share/s3/listing.h"

/* A lease that has not been renewed for this long is litter. */
enum { ABANDONED_AFTER_SECONDS = 60 * 60 * 24 };

_Static_assert((int)GET_LIMIT <= (int)HTTP_BATCH_LIMIT, "a get is a single batch");

/* ---- Entries. ---- */

static bool list_entries(struct shared_store *store, const struct digest *key,
                         struct buffer *manifests, struct error *error)
{
    struct bucket_listing listing = {0};
    bool ok = bucket_list((struct bucket *)store, key, &listing, error);
    ARRAY_FOREACH (const struct listed_object, object, &listing.objects)
        if (!object->is_lease && digest_equal(&object->id.key, key))
            buffer_append(manifests, &object->id.manifest, sizeof object->id.manifest);
    ARRAY_FREE(&listing.objects);
    return ok;
}

/* An object that is too large is left empty, and so counts as damaged. */
static bool get_entries(struct shared_store *store, struct wanted_entry *entries, size_t count,
                        struct error *error)
{
    assert(count <= GET_LIMIT);
    struct bucket *bucket = (struct bucket *)store;
    struct bucket_call calls[GET_LIMIT];
    for (size_t i = 0; i < count; i++)
        calls[i] = (struct bucket_call){.method = "GET", .name = object_name_of(&entries[i].id)};
    bool ok = bucket_send(bucket, calls, count, error);
    for (size_t i = 0; i < count; i++) {
        entries[i].is_present = ok && bucket_call_succeeded(&calls[i]);
        if (ok && !entries[i].is_present && !bucket_call_found_nothing(&calls[i]))
            ok = bucket_refusal(bucket, &calls[i], error);
        if (entries[i].is_present && calls[i].reply.ending == HTTP_ANSWERED)
            entries[i].bytes = calls[i].reply.body;
        else
            buffer_free(&calls[i].reply.body);
    }
    return ok;
}

static bool put_entry(struct shared_store *store, const struct entry_id *id, struct span bytes,
                      struct error *error)
{
    struct bucket *bucket = (struct bucket *)store;
    struct bucket_call call = {.method = "PUT", .name = object_name_of(id), .body = bytes};
    bool ok = bucket_send(bucket, &call, 1, error);
    if (ok && !bucket_call_succeeded(&call))
        ok = bucket_refusal(bucket, &call, error);
    buffer_free(&call.reply.body);
    return ok;
}

static bool remove_entry(struct shared_store *store, const struct entry_id *id, struct error *error)
{
    struct object_name name = object_name_of(id);
    return bucket_remove((struct bucket *)store, &name, 1, error);
}

/* ---- Shrinking. ---- */

static int by_age(const void *a, const void *b)
{
    int64_t first = ((const struct listed_object *)a)->written;
    int64_t second = ((const struct listed_object *)b)->written;
    return (first > second) - (first < second);
}

/* Whether `object` is to be removed, given that all older entries have been dealt with. If so,
 * moves an entry from one side of `totals` to the other. */
static bool choose_to_remove(const struct listed_object *object, int64_t now,
                             const struct store_limits *limits, struct store_shrinkage *totals)
{
    int64_t age = now - object->written;
    if (object->is_lease)
        return age > ABANDONED_AFTER_SECONDS;
    bool is_too_old = limits->age != NEVER && age >= limits->age / SECOND;
    if (!is_too_old && limits->bytes && totals->left.bytes <= limits->bytes)
        return false;
    totals->left.count--;
    totals->left.bytes -= object->size;
    totals->removed.count++;
    totals->removed.bytes += object->size;
    return true;
}

/* S3 does not record when an object was read, so the entries that were uploaded first go first. */
static bool shrink(struct shared_store *store, const struct store_limits *limits,
                   struct store_shrinkage *totals, struct error *error)
{
    struct bucket *bucket = (struct bucket *)store;
    struct bucket_listing listing = {0};
    bool ok = bucket_list(bucket, NULL, &listing, error);
    if (listing.objects.count)
        qsort(listing.objects.items, listing.objects.count, sizeof *listing.objects.items, by_age);
    ARRAY_FOREACH (const struct listed_object, object, &listing.objects) {
        if (!object->is_lease) {
            totals->left.count++;
            totals->left.bytes += object->size;
        }
    }
    struct object_name names[HTTP_BATCH_LIMIT];
    size_t count = 0;
    ARRAY_FOREACH (const struct listed_object, object, &listing.objects) {
        if (!ok || !choose_to_remove(object, listing.now, limits, totals))
            continue;
        if (object->is_lease)
            names[count++] = object_name_in(&object->id.key, S3_LEASE_NAME);
        else
            names[count++] = object_name_of(&object->id);
        if (count == HTTP_BATCH_LIMIT) {
            ok = bucket_remove(bucket, names, count, error);
            count = 0;
        }
    }
    ARRAY_FREE(&listing.objects);
    if (!ok)
        return false;
    return bucket_remove(bucket, names, count, error);
}

static bool clear_entries(struct shared_store *store, struct entry_total *removed,
                          struct error *error)
{
    struct store_shrinkage totals = {0};
    bool ok = shrink(store, &(struct store_limits){.bytes = 0, .age = NEVER}, &totals, error);
    *removed = totals.removed;
    return ok;
}

const struct store_kind s3_store = {
    .open = bucket_open,
    .close = bucket_close,
    .list = list_entries,
    .get_several = get_entries,
    .put = put_entry,
    .remove = remove_entry,
    .clear = clear_entries,
    .shrink = shrink,
    .lease = s3_lease_take,
    .is_leased = s3_lease_is_held,
    .renew = s3_lease_renew,
    .release = s3_lease_release,
};
