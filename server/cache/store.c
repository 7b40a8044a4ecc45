#include "server/cache/store.h"

#include <stdio.h>

#include "common/clock.h"
#include "protocol/result.h"
#include "server/base/alloc.h"
#include "server/base/compress.h"
#include "server/base/log.h"
#include "server/cache/concealed.h"
#include "server/cache/condemned.h"
#include "server/cache/database.h"
#include "server/cache/entry_summary.h"
#include "server/cache/store_rows.h"

static uint64_t damaged_count;

uint64_t store_take_damage(void)
{
    uint64_t count = damaged_count;
    damaged_count = 0;
    return count;
}

/* The entries count as damaged even if a full disk then prevents their removal. */
static void note_damaged(int64_t entries)
{
    for (int64_t i = 0; i < entries; i++, damaged_count++)
        log_line("removing a damaged entry");
}

static void remove_users_of(const struct digest *damaged_manifest)
{
    struct db_value id = db_bytes(digest_span(damaged_manifest));
    note_damaged(DB_NUMBER("SELECT count(*) FROM entries WHERE manifest = ?", id));
    DB_RUN("DELETE FROM entries WHERE manifest = ?", id);
}

bool store_unpack_manifest(const struct digest *id, struct span packed, struct buffer *manifest)
{
    if (!decompress(packed, manifest))
        return false;
    struct digest actual = digest_of(buffer_span(manifest));
    return digest_equal(&actual, id);
}

bool store_unpack_result(const struct entry_id *id, struct span seal, struct span packed,
                         struct buffer *result)
{
    if (!decompress(packed, result))
        return false;
    struct digest actual = entry_seal(id, buffer_span(result));
    return span_equal(digest_span(&actual), seal);
}

/* Sets the manifest of `variant`, whose id is set already. Fails if the manifest is damaged. */
static bool unpack_variant(struct stored_variant *variant, struct span packed)
{
    struct buffer bytes = {0};
    bool intact = store_unpack_manifest(&variant->id, packed, &bytes);
    if (intact && manifest_is_concealed(buffer_span(&bytes))) {
        variant->concealed = bytes;
        return true;
    }
    if (intact)
        variant->manifest = manifest_decode(buffer_span(&bytes));
    buffer_free(&bytes);
    return variant->manifest;
}

void store_variants(const struct digest *key, struct span known, struct stored_variants *variants)
{
    struct digest damaged;
    bool any_damaged = false;
    sqlite3_stmt *rows = DB_QUERY("SELECT manifest, data, compile_time, recipe FROM entries"
                                  " JOIN manifests ON manifests.id = manifest"
                                  " WHERE key = ? ORDER BY used DESC",
                                  db_bytes(digest_span(key)));
    while (db_next(rows)) {
        struct stored_variant variant = {0};
        if (!digest_read(&variant.id, db_get_bytes(rows, 0)) ||
            digest_is_listed(&variant.id, known))
            continue;
        variant.compile_time = db_get_int(rows, 2);
        variant.spared_time =
            entry_summary_spared_time(db_get_bytes(rows, 3), variant.compile_time);
        if (unpack_variant(&variant, db_get_bytes(rows, 1))) {
            XARRAY_PUSH(variants, variant);
        } else {
            damaged = variant.id;
            any_damaged = true;
        }
    }
    if (any_damaged && statements_may_write())
        remove_users_of(&damaged);
}

bool store_has_others(const struct digest *key, struct span known)
{
    bool found = false;
    struct digest manifest;
    sqlite3_stmt *rows =
        DB_QUERY("SELECT manifest FROM entries WHERE key = ?", db_bytes(digest_span(key)));
    while (db_next(rows))
        found |=
            digest_read(&manifest, db_get_bytes(rows, 0)) && !digest_is_listed(&manifest, known);
    return found;
}

static void store_remove(const struct entry_id *id)
{
    DB_RUN("DELETE FROM entries WHERE " BY_ID, ID_VALUES(id));
}

void store_remove_damaged(const struct entry_id *id)
{
    note_damaged(store_has(id));
    store_remove(id);
}

/* The stored provenance of the current row of `entries`, as a column of a query. */
#define PROVENANCE_COLUMN \
    "(SELECT origin FROM origins WHERE origins.entry = id AND origins.created = entries.created)"
#define RESULT_QUERY(provenance) \
    "SELECT seal, data, " provenance " FROM entries JOIN results ON entry = id WHERE " BY_ID

bool store_result(const struct entry_id *id, struct buffer *result, struct provenance *provenance)
{
    sqlite3_stmt *rows;
    if (origins_are_recorded())
        rows = DB_QUERY(RESULT_QUERY(PROVENANCE_COLUMN), ID_VALUES(id));
    else
        rows = DB_QUERY(RESULT_QUERY("NULL"), ID_VALUES(id));
    if (!db_next(rows))
        return false;
    *provenance = provenance_decode(db_get_bytes(rows, 2));
    bool sound = store_unpack_result(id, db_get_bytes(rows, 0), db_get_bytes(rows, 1), result);
    db_abandon(rows);
    if (!sound && statements_may_write())
        store_remove_damaged(id);
    if (sound && is_condemned(id, buffer_span(result))) {
        if (statements_may_write())
            store_remove(id);
        return false;
    }
    return sound;
}

bool store_encoded_entry(const struct entry_id *id, struct encoded_entry *encoded)
{
    struct buffer result = {0};
    *encoded = (struct encoded_entry){.id = *id};
    sqlite3_stmt *rows = NULL;
    if (store_result(id, &result, &encoded->provenance))
        rows = DB_QUERY("SELECT name, source, recipe, compile_time, data FROM entries"
                        " JOIN manifests ON manifests.id = manifest WHERE " BY_ID,
                        ID_VALUES(id));
    bool found = db_next(rows);
    if (found) {
        struct entry entry = {.result = buffer_span(&result),
                              .name = db_get_bytes(rows, 0),
                              .summary = db_get_bytes(rows, 2),
                              .compile_time = db_get_int(rows, 3)};
        digest_read(&entry.source, db_get_bytes(rows, 1));
        if (encoded->provenance.signed_as == TRULY_SIGNED)
            entry.signature = (struct span){(const char *)&encoded->provenance.signature,
                                            sizeof encoded->provenance.signature};
        encoded_entry_fill(encoded, &entry);
        found = store_unpack_manifest(&id->manifest, db_get_bytes(rows, 4), &encoded->manifest);
        db_abandon(rows);
    }
    buffer_free(&result);
    if (!found)
        encoded_entry_free(encoded);
    return found;
}

bool store_has(const struct entry_id *id)
{
    return DB_NUMBER("SELECT 1 FROM entries WHERE " BY_ID, ID_VALUES(id));
}

struct provenance store_provenance(const struct entry_id *id)
{
    struct provenance provenance = {0};
    if (!origins_are_recorded())
        return provenance;
    sqlite3_stmt *rows =
        DB_QUERY("SELECT " PROVENANCE_COLUMN " FROM entries WHERE " BY_ID, ID_VALUES(id));
    while (db_next(rows))
        provenance = provenance_decode(db_get_bytes(rows, 0));
    return provenance;
}

bool store_walk_on(struct store_walk *walk, struct entry_id *id)
{
    if (!walk->last_row)
        walk->last_row = DB_NUMBER("SELECT max(id) FROM entries", db_none);
    sqlite3_stmt *rows = DB_QUERY("SELECT id, key, manifest FROM entries WHERE id > ? AND id <= ?"
                                  " ORDER BY id LIMIT 1",
                                  db_int(walk->row), db_int(walk->last_row));
    walk->ended = true;
    while (db_next(rows)) {
        /* A damaged table may lead backwards. */
        walk->ended = db_get_int(rows, 0) <= walk->row;
        walk->row = db_get_int(rows, 0);
        *id = entry_id_in(rows, 1);
    }
    return !walk->ended;
}

void store_note_uses(const struct entry_use *uses, size_t count)
{
    db_begin();
    for (size_t i = 0; i < count; i++)
        DB_RUN("UPDATE entries SET used = ?, hits = hits + ? WHERE " BY_ID, db_int(uses[i].time),
               db_uint(uses[i].hits), ID_VALUES(&uses[i].id));
    db_commit();
}

struct store_totals store_totals(void)
{
    struct store_totals totals = {0};
    sqlite3_stmt *rows = DB_QUERY("SELECT entries, bytes FROM totals", db_none);
    while (db_next(rows))
        totals = (struct store_totals){db_get_uint(rows, 0), db_get_uint(rows, 1)};
    return totals;
}

/* Reads whether the entry in `row` holds a failed compile. A failure has a log but no code, so a
 * large result is not worth unpacking. */
static bool holds_failure(int64_t row)
{
    enum { LARGEST_FAILURE = 16 << 10 };
    struct buffer bytes = {0};
    sqlite3_stmt *rows = DB_QUERY("SELECT data FROM results WHERE entry = ? AND length(data) <= ?",
                                  db_int(row), db_int(LARGEST_FAILURE));
    while (db_next(rows))
        decompress(db_get_bytes(rows, 0), &bytes);
    struct document document;
    struct result result;
    struct error error;
    bool failed = document_parse(&document, buffer_span(&bytes), &error) &&
                  result_get(&result, &document, &document.root, &error) &&
                  result.verdict != VERDICT_OK;
    document_free(&document);
    buffer_free(&bytes);
    return failed;
}

static void put_provenance(struct writer *writer, const struct provenance *provenance)
{
    put_word(put_key(writer, "origin"), origin_name(provenance->origin));
    if (provenance->signed_as != TRULY_SIGNED)
        return;
    struct digest signer; /* a public key has the size of a digest */
    digest_read(&signer, (struct span){(const char *)provenance->signature.signer,
                                       sizeof provenance->signature.signer});
    put_word(put_key(writer, "signer"), digest_hex(&signer).text);
}

void store_list(struct writer *writer, uint64_t limit)
{
    struct writer items = {0};
    size_t count = 0;
    bool has_origins = origins_are_recorded();
    sqlite3_stmt *rows = DB_QUERY("SELECT lower(hex(key)), name, recipe, size, compile_time,"
                                  " created, used, hits, id FROM entries"
                                  " ORDER BY used DESC LIMIT ?",
                                  db_uint(limit));
    for (; db_next(rows); count++) {
        map_begin(&items);
        put_bytes(put_key(&items, "key"), db_get_bytes(rows, 0));
        put_bytes(put_key(&items, "name"), db_get_bytes(rows, 1));
        if (!entry_summary_put_listing(&items, db_get_bytes(rows, 2), db_get_int(rows, 4)))
            put_bool(put_key(&items, "failed"), holds_failure(db_get_int(rows, 8)));
        put_int(put_key(&items, "bytes"), db_get_int(rows, 3));
        put_int(put_key(&items, "created"), db_get_int(rows, 5) / SECOND);
        put_int(put_key(&items, "used"), db_get_int(rows, 6) / SECOND);
        put_int(put_key(&items, "hits"), db_get_int(rows, 7));
        struct provenance provenance = {0};
        if (has_origins)
            provenance = provenance_of_row(db_get_int(rows, 8), db_get_int(rows, 5));
        put_provenance(&items, &provenance);
    }
    put_items(writer, count, &items);
}
