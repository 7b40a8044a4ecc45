#include "server/cache/parcel.h"

#include <stdlib.h>

#include "protocol/result.h"
#include "server/base/alloc.h"
#include "server/cache/manifest.h"

enum { ITEM_RESULT, ITEM_NAME, ITEM_SOURCE, ITEM_RECIPE, ITEM_TIME, ITEM_COUNT };

struct digest entry_seal(const struct entry_id *id, struct span bytes)
{
    struct hasher hasher;
    hasher_begin(&hasher);
    hasher_add(&hasher, digest_span(&id->key));
    hasher_add(&hasher, digest_span(&id->manifest));
    hasher_add(&hasher, bytes);
    return hasher_end(&hasher);
}

void parcel_fill(struct parcel *parcel, const struct new_entry *entry)
{
    struct writer writer = {0};
    put_array(&writer, ITEM_COUNT);
    put_bytes(&writer, entry->result);
    put_bytes(&writer, entry->name);
    put_bytes(&writer, digest_span(&entry->source));
    put_bytes(&writer, entry->recipe);
    put_int(&writer, entry->compile_time);
    parcel->contents = writer.bytes;
}

static bool is_success(struct span bytes)
{
    struct document document;
    struct result result;
    struct error error;
    bool sound = document_parse(&document, bytes, &error) &&
                 result_get(&result, &document, &document.root, &error);
    document_free(&document);
    return sound && result.verdict == VERDICT_OK;
}

static bool is_manifest(const struct parcel *parcel)
{
    struct digest id = digest_of(xspan(&parcel->manifest));
    struct manifest *manifest = manifest_decode(xspan(&parcel->manifest));
    bool sound = manifest && digest_equal(&id, &parcel->id.manifest);
    free(manifest);
    return sound;
}

bool parcel_open(struct parcel *parcel)
{
    struct document document;
    struct error error;
    if (!document_parse(&document, xspan(&parcel->contents), &error))
        return false;
    struct new_entry *entry = &parcel->entry;
    wire_value items = &document.root;
    *entry = (struct new_entry){
        .id = parcel->id,
        .manifest = xspan(&parcel->manifest),
        .result = get_bytes(get_item(items, ITEM_RESULT)),
        .name = get_bytes(get_item(items, ITEM_NAME)),
        .recipe = get_bytes(get_item(items, ITEM_RECIPE)),
        .compile_time = get_int(get_item(items, ITEM_TIME)),
    };
    bool sound = digest_read(&entry->source, get_bytes(get_item(items, ITEM_SOURCE)));
    document_free(&document);
    return sound && is_success(entry->result) && is_manifest(parcel);
}

void parcel_free(struct parcel *parcel)
{
    buffer_free(&parcel->manifest);
    buffer_free(&parcel->contents);
}

struct parcel *parcels_in(const struct buffer *parcels, size_t *count)
{
    *count = xspan(parcels).size / sizeof(struct parcel);
    return (struct parcel *)(void *)parcels->data;
}

void parcels_free(struct buffer *parcels)
{
    size_t count;
    for (struct parcel *parcel = parcels_in(parcels, &count); count; count--)
        parcel_free(parcel++);
    buffer_free(parcels);
}
