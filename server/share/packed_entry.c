#include "server/share/packed_entry.h"

#include "protocol/wire.h"
#include "server/base/alloc.h"
#include "server/base/compress.h"

enum { ITEM_MANIFEST, ITEM_CONTENTS, ITEM_SEAL, ITEM_COUNT };

struct span entry_pack(const struct encoded_entry *encoded, struct buffer *packed)
{
    struct digest seal = entry_seal(&encoded->id, xspan(&encoded->contents));
    struct writer writer = {0};
    put_array(&writer, ITEM_COUNT);
    put_bytes(&writer, xspan(&encoded->manifest));
    put_bytes(&writer, xspan(&encoded->contents));
    put_bytes(&writer, digest_span(&seal));
    struct span bytes = compress(xspan(&writer.bytes), EFFORT_QUICK, packed);
    writer_free(&writer);
    return bytes;
}

bool entry_unpack(struct span packed, struct encoded_entry *encoded)
{
    struct buffer bytes = {0};
    struct document document = {0};
    struct error error;
    bool intact = decompress(packed, &bytes) && document_parse(&document, xspan(&bytes), &error);
    if (intact) {
        struct span manifest = get_bytes(get_item(&document.root, ITEM_MANIFEST));
        struct span contents = get_bytes(get_item(&document.root, ITEM_CONTENTS));
        struct digest manifest_id = digest_of(manifest);
        struct digest seal = entry_seal(&encoded->id, contents);
        buffer_append(&encoded->manifest, manifest.data, manifest.size);
        buffer_append(&encoded->contents, contents.data, contents.size);
        intact = digest_equal(&manifest_id, &encoded->id.manifest) &&
                 span_equal(digest_span(&seal), get_bytes(get_item(&document.root, ITEM_SEAL)));
    }
    document_free(&document);
    buffer_free(&bytes);
    return intact;
}
