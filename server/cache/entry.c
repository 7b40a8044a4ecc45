#include "server/cache/entry.h"

#include <stdlib.h>

#include "protocol/result.h"
#include "server/base/alloc.h"
#include "server/base/compress.h"
#include "server/manifest/manifest.h"

enum { ITEM_RESULT, ITEM_NAME, ITEM_SOURCE, ITEM_SUMMARY, ITEM_TIME, ITEM_SIGNATURE };

struct digest entry_seal(const struct entry_id *id, struct span bytes)
{
    struct hasher hasher;
    hasher_begin(&hasher);
    hasher_add(&hasher, digest_span(&id->key));
    hasher_add(&hasher, digest_span(&id->manifest));
    hasher_add(&hasher, bytes);
    return hasher_end(&hasher);
}

void encoded_entry_fill(struct encoded_entry *encoded, const struct entry *entry)
{
    struct writer writer = {0};
    size_t count = ITEM_SIGNATURE;
    if (entry->signature.size)
        count++;
    put_array(&writer, count);
    put_bytes(&writer, entry->result);
    put_bytes(&writer, entry->name);
    put_bytes(&writer, digest_span(&entry->source));
    put_bytes(&writer, entry->summary);
    put_int(&writer, entry->compile_time);
    if (entry->signature.size)
        put_bytes(&writer, entry->signature);
    encoded->contents = writer.bytes;
}

static bool is_result(struct span bytes)
{
    struct document document;
    struct result result;
    struct error error;
    bool sound = document_parse(&document, bytes, &error) &&
                 result_get(&result, &document, &document.root, &error);
    document_free(&document);
    return sound && result.verdict != VERDICT_USAGE;
}

static bool is_manifest(const struct encoded_entry *encoded)
{
    struct digest id = digest_of(xspan(&encoded->manifest));
    struct manifest *manifest = manifest_decode(xspan(&encoded->manifest));
    bool sound = manifest && digest_equal(&id, &encoded->id.manifest);
    free(manifest);
    return sound;
}

bool encoded_entry_open_contents(struct encoded_entry *encoded)
{
    struct document document;
    struct error error;
    if (!document_parse(&document, xspan(&encoded->contents), &error))
        return false;
    struct entry *entry = &encoded->entry;
    wire_value items = &document.root;
    *entry = (struct entry){
        .id = encoded->id,
        .manifest = xspan(&encoded->manifest),
        .result = get_bytes(get_item(items, ITEM_RESULT)),
        .name = get_bytes(get_item(items, ITEM_NAME)),
        .summary = get_bytes(get_item(items, ITEM_SUMMARY)),
        .compile_time = get_int(get_item(items, ITEM_TIME)),
        .signature = get_bytes(get_item(items, ITEM_SIGNATURE)),
    };
    bool sound = digest_read(&entry->source, get_bytes(get_item(items, ITEM_SOURCE)));
    document_free(&document);
    return sound && is_result(entry->result);
}

bool encoded_entry_open(struct encoded_entry *encoded)
{
    return encoded_entry_open_contents(encoded) && is_manifest(encoded);
}

void encoded_entry_compress(struct encoded_entry *encoded)
{
    struct buffer roomy = {0}; /* compress() reserves for the worst case */
    struct span packed = compress(encoded->entry.result, EFFORT_QUICK, &roomy);
    buffer_append(&encoded->packed_result, packed.data, packed.size);
    encoded->entry.packed_result = xspan(&encoded->packed_result);
    buffer_free(&roomy);
}

void encoded_entry_free(struct encoded_entry *encoded)
{
    buffer_free(&encoded->manifest);
    buffer_free(&encoded->contents);
    buffer_free(&encoded->packed_result);
}

struct encoded_entry *encoded_entries_in(const struct buffer *entries, size_t *count)
{
    *count = xspan(entries).size / sizeof(struct encoded_entry);
    return (struct encoded_entry *)(void *)entries->data;
}

void encoded_entries_free(struct buffer *entries)
{
    size_t count;
    for (struct encoded_entry *encoded = encoded_entries_in(entries, &count); count; count--)
        encoded_entry_free(encoded++);
    buffer_free(entries);
}
