/* Fuzzes the bundle reader, entry by entry and with lookups by key. */
#include "server/share/bundle_format.h"
#include "server/share/bundle_read.h"
#include "tests/fuzz/memory_file.h"

enum { ENTRIES_READ = 16 };

static bool fits(uint64_t offset, uint64_t size, size_t whole)
{
    return offset <= whole && size <= whole - offset;
}

/* Recomputes the digests of the blocks and of the index, which no mutation could get right. */
static void seal(char *file, size_t size)
{
    struct bundle_header header;
    struct bundle_block block;
    if (size < sizeof header)
        return;
    memcpy(&header, file, sizeof header);
    if (!fits(header.index_offset, header.block_count * sizeof block, size))
        return;
    char *index = file + header.index_offset;
    for (size_t i = 0; i < header.block_count; i++) {
        memcpy(&block, index + i * sizeof block, sizeof block);
        if (fits(block.offset, block.size, size))
            block.digest = digest_of((struct span){file + block.offset, block.size});
        memcpy(index + i * sizeof block, &block, sizeof block);
    }
    header.digest =
        bundle_digest(&header, (struct span){index, size - header.index_offset}, span_of(""));
    memcpy(file, &header, sizeof header);
}

static void look_up(struct bundle *bundle, const struct digest *key)
{
    struct buffer found = {0};
    struct error error;
    size_t count;
    bundle_find(bundle, key, (struct span){0}, &found, &error);
    for (const struct encoded_entry *encoded = encoded_entries_in(&found, &count); count;
         count--, encoded++)
        REQUIRE(digest_equal(&encoded->id.key, key));
    encoded_entries_free(&found);
}

static void read_entries(struct bundle *bundle, bool by_key_too)
{
    for (size_t i = 0; i < bundle_count(bundle) && i < ENTRIES_READ; i++) {
        struct encoded_entry encoded;
        struct error error = {0};
        if (!bundle_read(bundle, i, &encoded, &error)) {
            REQUIRE(error.text[0]);
            continue;
        }
        struct digest manifest = digest_of(encoded.entry.manifest);
        REQUIRE(digest_equal(&manifest, &encoded.id.manifest));
        if (by_key_too)
            look_up(bundle, &encoded.id.key);
        encoded_entry_free(&encoded);
    }
}

static void read_bundle(struct span bytes)
{
    struct error error = {0};
    struct memory_file file = memory_file_of(bytes);
    struct bundle *bundle = bundle_open(file.path, &error);
    REQUIRE(bundle || error.text[0]);
    if (bundle) {
        read_entries(bundle, true);
        bundle_order_by_place(bundle);
        read_entries(bundle, false);
    }
    bundle_close(bundle);
    close(file.fd);
}

static void fuzz(struct span input)
{
    char *file = join_exactly(input, span_of(""));
    read_bundle(input);
    seal(file, input.size);
    read_bundle((struct span){file, input.size});
    free(file);
}
