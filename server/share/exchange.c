#include "server/share/exchange.h"

#include "server/base/alloc.h"
#include "server/base/compress.h"
#include "server/cache/condemned.h"
#include "server/cache/store.h"
#include "server/share/outgoing.h"

enum { ITEM_MANIFEST, ITEM_CONTENTS, ITEM_SEAL, ITEM_COUNT };

static struct span pack(const struct encoded_entry *encoded, struct buffer *packed)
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

/* Fails if the bytes are not what was stored under the id of `encoded`. */
static bool unpack(struct span packed, struct encoded_entry *encoded)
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

enum finding { FOUND_NOTHING, FOUND_SOUND, FOUND_DAMAGED, FOUND_CONDEMNED };

/* Reads the entry that has the id of `encoded`. The caller frees `encoded` in any case. */
static bool examine(const struct exchange *exchange, struct encoded_entry *encoded,
                    enum finding *finding, struct error *error)
{
    struct buffer packed = {0};
    bool present = false;
    bool ok = exchange->kind->get(exchange->store, &encoded->id, &present, &packed, error);
    /* An intact entry that cannot be opened may be a later release's, and is left alone. */
    *finding = FOUND_NOTHING;
    if (ok && present) {
        if (!unpack(xspan(&packed), encoded))
            *finding = FOUND_DAMAGED;
        else if (encoded_entry_open(encoded))
            *finding = FOUND_SOUND;
    }
    if (*finding == FOUND_SOUND && is_condemned(&encoded->id, encoded->entry.result))
        *finding = FOUND_CONDEMNED;
    buffer_free(&packed);
    return ok;
}

/* A failure is ignored: the entry may be another user's, and the request does not need it gone. */
static bool tidy_away(const struct exchange *exchange, const struct entry_id *id)
{
    return exchange->steps & EXCHANGE_TIDY &&
           exchange->kind->remove(exchange->store, id, &(struct error){0});
}

static bool fetch_one(struct exchange *exchange, const struct digest *manifest, struct error *error)
{
    struct encoded_entry encoded = {.id = {exchange->terms.key, *manifest}};
    enum finding finding;
    bool ok = examine(exchange, &encoded, &finding, error);
    if (finding == FOUND_SOUND) {
        buffer_append(&exchange->fetched, &encoded, sizeof encoded);
        return true;
    }
    if (finding == FOUND_CONDEMNED) {
        tidy_away(exchange, &encoded.id);
    } else if (finding == FOUND_DAMAGED) {
        exchange->damaged++;
        if (tidy_away(exchange, &encoded.id))
            exchange->damaged_removed++;
    }
    encoded_entry_free(&encoded);
    return ok;
}

static bool fetch(struct exchange *exchange, struct error *error)
{
    struct buffer list = {0};
    bool ok = exchange->kind->list(exchange->store, &exchange->terms.key, &list, error);
    const struct digest *manifests = (const void *)list.data;
    size_t count = xspan(&list).size / sizeof *manifests;
    for (size_t i = 0; i < count && i < STORE_VARIANT_LIMIT && ok; i++)
        if (!digest_is_listed(&manifests[i], xspan(&exchange->known)))
            ok = fetch_one(exchange, &manifests[i], error);
    buffer_free(&list);
    return ok;
}

static bool withdraw_one(const struct exchange *exchange, const struct entry_id *id,
                         struct error *error)
{
    struct encoded_entry encoded = {.id = *id};
    enum finding finding;
    bool ok = examine(exchange, &encoded, &finding, error);
    encoded_entry_free(&encoded);
    if (finding == FOUND_CONDEMNED || finding == FOUND_DAMAGED)
        return exchange->kind->remove(exchange->store, id, error);
    return ok;
}

/* An id does not tell a condemned result from the right one, so each of the key's entries is read.
 */
static bool withdraw(const struct exchange *exchange, struct error *error)
{
    const struct digest *key = &exchange->terms.key;
    struct buffer list = {0};
    bool ok = exchange->kind->list(exchange->store, key, &list, error);
    const struct digest *manifests = (const void *)list.data;
    for (size_t i = 0; i < xspan(&list).size / sizeof *manifests && ok; i++)
        ok = withdraw_one(exchange, &(struct entry_id){*key, manifests[i]}, error);
    buffer_free(&list);
    return ok;
}

/* A fetch reads only so many of a key's entries, so any more would be stored in vain. */
static bool trim_variants(struct exchange *exchange, struct error *error)
{
    const struct entry_id *kept = &exchange->outgoing.id;
    struct buffer list = {0};
    bool ok = exchange->kind->list(exchange->store, &kept->key, &list, error);
    const struct digest *manifests = (const void *)list.data;
    size_t count = xspan(&list).size / sizeof *manifests;
    for (size_t i = 0, left = count; left > STORE_VARIANT_LIMIT && ok; i++) {
        if (digest_equal(&manifests[i], &kept->manifest))
            continue;
        ok = exchange->kind->remove(exchange->store, &(struct entry_id){kept->key, manifests[i]},
                                    error);
        left--;
    }
    buffer_free(&list);
    return ok;
}

static bool store(struct exchange *exchange, struct error *error)
{
    struct encoded_entry *outgoing = &exchange->outgoing;
    if (!outgoing_prepare(outgoing, &(struct error){0}))
        return true;
    /* What is present under this id may be the condemned result. */
    if (exchange->steps & EXCHANGE_OFFER && condemned_has_key(&outgoing->id.key) &&
        !withdraw(exchange, error))
        return false;
    bool present = false;
    if (exchange->steps & EXCHANGE_OFFER &&
        !exchange->kind->has(exchange->store, &outgoing->id, &present, error))
        return false;
    if (present)
        return true;
    struct buffer packed = {0};
    exchange->stored =
        exchange->kind->put(exchange->store, &outgoing->id, pack(outgoing, &packed), error);
    buffer_free(&packed);
    return exchange->stored && trim_variants(exchange, error);
}

/* The lease comes before the entries, since its holder stores before it lets go. */
bool exchange_run(struct exchange *exchange, struct error *error)
{
    const struct store_kind *kind = exchange->kind;
    const struct lease_terms *terms = &exchange->terms;
    unsigned steps = exchange->steps;
    bool ok = true;
    if (steps & EXCHANGE_LEASE) {
        ok = kind->lease(exchange->store, terms, &exchange->leased, error);
        exchange->leased_elsewhere = ok && !exchange->leased;
    }
    if (ok && steps & EXCHANGE_PEEK)
        ok = kind->is_leased(exchange->store, &terms->key, &exchange->leased_elsewhere, error);
    if (ok && steps & EXCHANGE_FETCH)
        ok = fetch(exchange, error);
    if (ok && steps & EXCHANGE_RENEW)
        ok = kind->renew(exchange->store, terms, error);
    if (ok && steps & (EXCHANGE_OFFER | EXCHANGE_PUBLISH))
        ok = store(exchange, error);
    /* A store that is too full for an entry will still let go, which spares the others their wait.
     * If it will not, the lease lapses. */
    if (steps & EXCHANGE_RELEASE && (ok || error->kind != ERROR_UNREACHABLE))
        kind->release(exchange->store, terms, &(struct error){0});
    if (ok && steps & EXCHANGE_WITHDRAW)
        ok = withdraw(exchange, error);
    return ok;
}
