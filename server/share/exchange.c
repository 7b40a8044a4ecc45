#include "server/share/exchange.h"

#include "server/base/alloc.h"
#include "server/cache/condemned.h"
#include "server/cache/signature.h"
#include "server/cache/store.h"
#include "server/share/outgoing.h"
#include "server/share/packed_entry.h"

enum finding { FOUND_NOTHING, FOUND_SOUND, FOUND_DAMAGED, FOUND_CONDEMNED };

static bool get_entries(const struct exchange *exchange, struct wanted_entry *entries, size_t count,
                        struct error *error)
{
    const struct store_kind *kind = exchange->kind;
    if (kind->get_several)
        return kind->get_several(exchange->store, entries, count, error);
    for (struct wanted_entry *entry = entries; entry < entries + count; entry++) {
        if (!kind->get(exchange->store, &entry->id, &entry->is_present, &entry->bytes, error)) {
            entry->is_present = false;
            return false;
        }
    }
    return true;
}

/* Unpacks `read` into `encoded`, which the caller frees in any case, and frees the bytes of `read`.
 * An intact entry that cannot be opened may come from a later release, so counts as not found. */
static enum finding examine(struct wanted_entry *read, struct encoded_entry *encoded)
{
    enum finding finding = FOUND_NOTHING;
    *encoded = (struct encoded_entry){.id = read->id};
    if (read->is_present) {
        if (!entry_unpack(xspan(&read->bytes), encoded))
            finding = FOUND_DAMAGED;
        else if (encoded_entry_open(encoded))
            finding = FOUND_SOUND;
    }
    if (finding == FOUND_SOUND && is_condemned(&encoded->id, encoded->entry.result))
        finding = FOUND_CONDEMNED;
    buffer_free(&read->bytes);
    return finding;
}

/* Reads and examines a single entry. Fails only if the store fails. */
static bool read_entry(const struct exchange *exchange, const struct entry_id *id,
                       struct encoded_entry *encoded, enum finding *finding, struct error *error)
{
    struct wanted_entry wanted = {.id = *id};
    bool ok = get_entries(exchange, &wanted, 1, error);
    *finding = examine(&wanted, encoded);
    return ok;
}

/* Removes a bad entry if the exchange has EXCHANGE_TIDY, and returns whether the entry was removed.
 * A failure is no error: the entry may be another user's, and the request can go on regardless. */
static bool remove_if_allowed(const struct exchange *exchange, const struct entry_id *id)
{
    if (!(exchange->steps & EXCHANGE_TIDY))
        return false;
    return exchange->kind->remove(exchange->store, id, &(struct error){0});
}

static void take_entry(struct exchange *exchange, struct wanted_entry *read)
{
    struct encoded_entry encoded;
    enum finding finding = examine(read, &encoded);
    if (finding == FOUND_SOUND) {
        if (exchange->upkeep && exchange->steps & EXCHANGE_TIDY)
            exchange->upkeep->note_use(exchange->store, &encoded.id);
        signature_check(&encoded);
        buffer_append(&exchange->fetched, &encoded, sizeof encoded);
        return;
    }
    if (finding == FOUND_CONDEMNED) {
        remove_if_allowed(exchange, &encoded.id);
    } else if (finding == FOUND_DAMAGED) {
        exchange->damaged++;
        if (remove_if_allowed(exchange, &encoded.id))
            exchange->damaged_removed++;
    }
    encoded_entry_free(&encoded);
}

static bool fetch(struct exchange *exchange, struct error *error)
{
    struct buffer list = {0};
    bool ok = exchange->kind->list(exchange->store, &exchange->terms.key, &list, error);
    const struct digest *manifests = (const void *)list.data;
    size_t count = xspan(&list).size / sizeof *manifests;
    if (count > STORE_VARIANT_LIMIT)
        count = STORE_VARIANT_LIMIT;
    for (size_t next = 0; next < count && ok;) {
        struct wanted_entry batch[GET_LIMIT];
        size_t size = 0;
        for (; next < count && size < GET_LIMIT; next++)
            if (!digest_is_listed(&manifests[next], xspan(&exchange->known)))
                batch[size++] = (struct wanted_entry){.id = {exchange->terms.key, manifests[next]}};
        ok = get_entries(exchange, batch, size, error);
        for (size_t i = 0; i < size; i++)
            take_entry(exchange, &batch[i]);
    }
    buffer_free(&list);
    return ok;
}

static bool withdraw_entry(const struct exchange *exchange, const struct entry_id *id,
                           struct error *error)
{
    struct encoded_entry encoded;
    enum finding finding;
    bool ok = read_entry(exchange, id, &encoded, &finding, error);
    encoded_entry_free(&encoded);
    if (finding == FOUND_CONDEMNED || finding == FOUND_DAMAGED)
        return exchange->kind->remove(exchange->store, id, error);
    return ok;
}

/* Removes the key's damaged entries, and the entries whose results are condemned (found wrong by
 * verification). A wrong result has the same id as the right result, so every entry must be
 * read. */
static bool withdraw(const struct exchange *exchange, struct error *error)
{
    const struct digest *key = &exchange->terms.key;
    struct buffer list = {0};
    bool ok = exchange->kind->list(exchange->store, key, &list, error);
    const struct digest *manifests = (const void *)list.data;
    for (size_t i = 0; i < xspan(&list).size / sizeof *manifests && ok; i++)
        ok = withdraw_entry(exchange, &(struct entry_id){*key, manifests[i]}, error);
    buffer_free(&list);
    return ok;
}

/* Removes entries of the key, but not the entry just stored, until STORE_VARIANT_LIMIT remain. A
 * fetch reads no more than that many, so the rest would only waste space. */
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

static bool find_outgoing(const struct exchange *exchange, bool *present, struct error *error)
{
    const struct entry_id *id = &exchange->outgoing.id;
    if (exchange->kind->has)
        return exchange->kind->has(exchange->store, id, present, error);
    struct buffer list = {0};
    bool ok = exchange->kind->list(exchange->store, &id->key, &list, error);
    *present = digest_is_listed(&id->manifest, xspan(&list));
    buffer_free(&list);
    return ok;
}

/* Whether an entry that the store has under the outgoing entry's id is to be left there. A job that
 * checks signatures but cannot sign this entry may have compiled only because it distrusts that
 * entry, whose signature other jobs may need. */
static bool spares_stored_entry(const struct exchange *exchange)
{
    bool can_sign =
        exchange->keys.signing_key.size && origin_is_own(exchange->outgoing.provenance.origin);
    return exchange->steps & EXCHANGE_OFFER || (exchange->keys.trusted_keys.size && !can_sign);
}

/* Sets `*is_needless` if the store has the outgoing entry already. If this node has just signed the
 * entry, the stored copy must have the same signer. */
static bool check_need(const struct exchange *exchange, bool *is_needless, struct error *error)
{
    const struct encoded_entry *outgoing = &exchange->outgoing;
    if (!find_outgoing(exchange, is_needless, error))
        return false;
    if (!*is_needless || !outgoing->entry.signature.size ||
        !origin_is_own(outgoing->provenance.origin))
        return true;
    struct encoded_entry stored;
    enum finding finding;
    bool ok = read_entry(exchange, &outgoing->id, &stored, &finding, error);
    if (finding == FOUND_SOUND)
        signature_check(&stored);
    struct span signer = {(const char *)outgoing->provenance.signature.signer, ED25519_KEY_SIZE};
    *is_needless = !signature_objection(&stored.provenance, signer);
    encoded_entry_free(&stored);
    return ok;
}

/* Offers or publishes the outgoing entry. An entry that may not leave this node is skipped. */
static bool store_outgoing(struct exchange *exchange, struct error *error)
{
    struct encoded_entry *outgoing = &exchange->outgoing;
    if (!outgoing_prepare(outgoing, &(struct error){0}))
        return true;
    if (!outgoing_sign(outgoing, xspan(&exchange->keys.signing_key), error))
        return false;
    if (spares_stored_entry(exchange)) {
        /* The entry that the store has under this id may hold the condemned result. */
        if (condemned_has_key(&outgoing->id.key) && !withdraw(exchange, error))
            return false;
        bool is_needless;
        if (!check_need(exchange, &is_needless, error))
            return false;
        if (is_needless)
            return true;
    }
    struct buffer packed = {0};
    struct span bytes = entry_pack(outgoing, &packed);
    bool fits = !exchange->upkeep || exchange->upkeep->has_room(exchange->store, bytes.size);
    bool stored = fits && exchange->kind->put(exchange->store, &outgoing->id, bytes, error);
    buffer_free(&packed);
    if (!fits)
        return true;
    if (!stored)
        return false;
    exchange->stored_size = bytes.size;
    return trim_variants(exchange, error);
}

/* The lease is checked before the entries are fetched. A holder stores its entry before releasing,
 * so whoever finds the lease free is then sure to find the entry. */
static bool run_steps(struct exchange *exchange, struct error *error)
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
        ok = store_outgoing(exchange, error);
    /* A store that is too full for an entry can still release the lease, which spares other nodes
     * the wait. If the release fails, the lease expires. */
    if (steps & EXCHANGE_RELEASE && (ok || error->kind != ERROR_UNREACHABLE))
        kind->release(exchange->store, terms, &(struct error){0});
    if (ok && steps & EXCHANGE_WITHDRAW)
        ok = withdraw(exchange, error);
    return ok;
}

bool exchange_run(struct exchange *exchange, struct error *error)
{
    const struct store_upkeep *upkeep = exchange->upkeep;
    if (!upkeep)
        return run_steps(exchange, error);
    if (!upkeep->prepare(exchange->store, &exchange->store_is_local, error))
        return false;
    if (exchange->store_is_local)
        return true;
    if (!run_steps(exchange, error)) {
        upkeep->after_refusal(exchange->store);
        return false;
    }
    if (!exchange->stored_size)
        return true;
    return upkeep->make_room(exchange->store, &exchange->terms.key, exchange->stored_size, error);
}
