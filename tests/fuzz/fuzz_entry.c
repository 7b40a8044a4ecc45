/* Fuzzes the parsing of an entry from a bundle or a remote cache, after decompression.
 *
 *     input = the size of the manifest (1 byte), the manifest, the contents */
#include "server/cache/concealed.h"
#include "server/cache/entry.h"
#include "server/cache/entry_summary.h"
#include "server/cache/signature.h"
#include "server/manifest/manifest.h"
#include "server/share/outgoing.h"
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
        const struct dependency *dependency = &manifest->dependencies[i];
        REQUIRE(!dependency_mismatch(dependency, &dependency->state, true) ==
                (dependency->state.kind != PATH_OTHER));
    }
    require_stable_encoding(manifest, false);
    require_stable_encoding(manifest, true);
    manifest_link(manifest);
    free(manifest);
}

static void conceal_and_reveal(struct span manifest)
{
    struct span variables[] = {span_of("A=/a:b c/:/a/b"), span_of("B=-I/ -Ia x=/c")};
    struct spans environment = {variables, COUNT_OF(variables)};
    struct buffer concealed = {0}, revealed = {0}, again = {0};
    manifest_conceal(manifest, environment, &concealed);
    bool is_revealed = manifest_reveal(buffer_span(&concealed), environment, &revealed);
    if (!manifest_is_concealed(manifest)) {
        REQUIRE(is_revealed && !manifest_is_concealed(buffer_span(&revealed)));
        manifest_conceal(buffer_span(&revealed), environment, &again);
        REQUIRE(span_equal(buffer_span(&again), buffer_span(&concealed)));
    }
    buffer_free(&concealed);
    buffer_free(&revealed);
    buffer_free(&again);
}

/* `ls` and `explain` read a summary, which may come from any release and any node. */
static void read_summary(const struct entry *entry)
{
    struct buffer own = {0}, words = {0};
    struct writer listing = {0};
    struct document parsed;
    struct span options[] = {span_of("-DN=1"), span_of("-I"), span_of("a")};
    const struct keyed_request keyed = {.request = {.toolchain.compiler = &nvrtc_compiler,
                                                    .options = {options, COUNT_OF(options)}}};
    entry_summary_encode(&keyed, &(struct compile_facts){0}, &own);
    if (entry_summary_compare(buffer_span(&own), entry->summary, &words))
        REQUIRE(words.size);
    map_begin(&listing);
    entry_summary_put_listing(&listing, entry->summary, entry->compile_time);
    REQUIRE(document_parse(&parsed, buffer_span(&listing.bytes), &(struct error){0}));
    document_free(&parsed);
    writer_free(&listing);
    buffer_free(&own);
    buffer_free(&words);
}

/* No input has a signature by a key that it does not know, and any entry can be given one. */
static void check_signatures(struct encoded_entry *encoded, struct span input)
{
    struct digest private_key = digest_of(input);
    struct provenance stored = provenance_decode(input);
    REQUIRE(stored.origin < ORIGIN_COUNT);
    signature_check(encoded);
    struct provenance found = encoded->provenance;
    encoded->provenance = (struct provenance){.origin = ORIGIN_COMPILED};
    REQUIRE(outgoing_sign(encoded, digest_span(&private_key), &(struct error){0}));
    struct signature made = encoded->provenance.signature;
    struct span signer = {(const char *)made.signer, sizeof made.signer};
    REQUIRE(signature_objection(&found, signer));
    encoded->provenance = (struct provenance){0};
    signature_check(encoded);
    REQUIRE(!signature_objection(&encoded->provenance, signer));
}

static void fuzz(struct span input)
{
    if (!input.size || (unsigned char)input.data[0] >= input.size)
        return;
    struct span manifest = {input.data + 1, (unsigned char)input.data[0]};
    struct span contents = span_from(input, 1 + manifest.size);
    struct encoded_entry encoded = {.id.manifest = digest_of(manifest)};
    buffer_append(&encoded.manifest, manifest.data, manifest.size);
    buffer_append(&encoded.contents, contents.data, contents.size);
    read_manifest(manifest);
    conceal_and_reveal(manifest);
    if (encoded_entry_open(&encoded)) {
        REQUIRE(lies_within(encoded.entry.result, buffer_span(&encoded.contents)));
        REQUIRE(lies_within(encoded.entry.name, buffer_span(&encoded.contents)));
        REQUIRE(lies_within(encoded.entry.summary, buffer_span(&encoded.contents)));
        REQUIRE(lies_within(encoded.entry.signature, buffer_span(&encoded.contents)));
        read_summary(&encoded.entry);
    }
    if (outgoing_prepare(&encoded, &(struct error){0}))
        check_signatures(&encoded, input);
    encoded_entry_free(&encoded);
}
