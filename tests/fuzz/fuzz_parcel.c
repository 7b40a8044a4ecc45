/* An entry from a bundle or a remote cache, once it has been decompressed.
 *
 *     input = the size of the manifest (1 byte), the manifest, the contents */
#include "server/cache/manifest.h"
#include "server/cache/parcel.h"
#include "tests/fuzz/fuzz.h"

static void require_stable_encoding(const struct manifest *manifest, bool stamped)
{
    struct buffer first = {0}, second = {0};
    manifest_encode(manifest, stamped, &first);
    struct manifest *copy = manifest_decode(buffer_span(&first));
    REQUIRE(copy);
    manifest_encode(copy, stamped, &second);
    REQUIRE(span_equal(buffer_span(&first), buffer_span(&second)));
    free(copy);
    buffer_free(&first);
    buffer_free(&second);
}

static void read_manifest(struct span bytes)
{
    struct manifest *manifest = manifest_decode(bytes);
    if (!manifest)
        return;
    for (size_t i = 0; i < manifest->count; i++) {
        const struct fact *fact = &manifest->facts[i];
        REQUIRE(!fact_mismatch(fact, &fact->seen, true) == (fact->seen.kind != PATH_OTHER));
    }
    require_stable_encoding(manifest, false);
    require_stable_encoding(manifest, true);
    manifest_link(manifest);
    free(manifest);
}

static void fuzz(struct span input)
{
    if (!input.size || (unsigned char)input.data[0] >= input.size)
        return;
    struct span manifest = {input.data + 1, (unsigned char)input.data[0]};
    struct span contents = span_from(input, 1 + manifest.size);
    struct parcel parcel = {.id.manifest = digest_of(manifest)};
    buffer_append(&parcel.manifest, manifest.data, manifest.size);
    buffer_append(&parcel.contents, contents.data, contents.size);
    read_manifest(manifest);
    if (parcel_open(&parcel)) {
        REQUIRE(lies_within(parcel.entry.result, buffer_span(&parcel.contents)));
        REQUIRE(lies_within(parcel.entry.name, buffer_span(&parcel.contents)));
        REQUIRE(lies_within(parcel.entry.recipe, buffer_span(&parcel.contents)));
    }
    parcel_free(&parcel);
}
