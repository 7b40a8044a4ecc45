/* A shared store in Redis or Valkey.
 *
 *     warmjit:1:KEY         a hash, from the digest of each manifest to the packed entry
 *     warmjit:1:KEY:lease   the holder of the lease on KEY, with an expiry
 *
 * KEY is in hex. No script or transaction is used, so any proxy or ACL that allows plain commands
 * will do. struct store_kind, in shared_store.h, describes the calls. */
#include <stdio.h>
#include <stdlib.h>

#include "common/clock.h"
#include "server/share/redis_connection.h"

#define PREFIX "warmjit:1:"
/* A key's entries expire 30 days after the last store. Having an expiry also lets the volatile-*
 * eviction policies evict warmjit's keys first. */
#define ENTRY_LIFE_SECONDS "2592000"

struct key_name {
    char text[sizeof PREFIX + 2 * sizeof(struct digest)];
};

static struct key_name name_of(const struct digest *key)
{
    struct key_name name;
    snprintf(name.text, sizeof name.text, PREFIX "%s", digest_hex(key).text);
    return name;
}

/* ---- Replies. ---- */

/* Frees `reply`, and returns false if `reply` is NULL because the command failed. Sets `*yes` if
 * the reply is a status such as OK, or a number above 0. */
static bool consume_flag(redisReply *reply, bool *yes)
{
    *yes = reply && (reply->type == REDIS_REPLY_STATUS ||
                     (reply->type == REDIS_REPLY_INTEGER && reply->integer > 0));
    if (!reply)
        return false;
    freeReplyObject(reply);
    return true;
}

/* Like consume_flag(), where only success matters. */
static bool consume_reply(redisReply *reply)
{
    return consume_flag(reply, &(bool){0});
}

static struct span text_of(const redisReply *reply)
{
    if (!reply || reply->type != REDIS_REPLY_STRING)
        return (struct span){0};
    return (struct span){reply->str, (size_t)reply->len}; /* an int in hiredis 0.13 */
}

/* ---- Entries. ---- */

static bool list_entries(struct shared_store *store, const struct digest *key,
                         struct buffer *manifests, struct error *error)
{
    redisReply *fields = redis_command(store, error, "HKEYS %s", name_of(key).text);
    if (!fields)
        return false;
    for (size_t i = 0; fields->type == REDIS_REPLY_ARRAY && i < fields->elements; i++) {
        struct digest manifest;
        if (digest_read(&manifest, text_of(fields->element[i])))
            buffer_append(manifests, &manifest, sizeof manifest);
    }
    return consume_reply(fields);
}

static bool has_entry(struct shared_store *store, const struct entry_id *id, bool *present,
                      struct error *error)
{
    return consume_flag(redis_command(store, error, "HEXISTS %s %b", name_of(&id->key).text,
                                      id->manifest.bytes, sizeof id->manifest.bytes),
                        present);
}

static bool get_entry(struct shared_store *store, const struct entry_id *id, bool *present,
                      struct buffer *bytes, struct error *error)
{
    redisReply *reply = redis_command(store, error, "HGET %s %b", name_of(&id->key).text,
                                      id->manifest.bytes, sizeof id->manifest.bytes);
    struct span value = text_of(reply);
    *present = value.data;
    buffer_append(bytes, value.data, value.size);
    return consume_reply(reply);
}

static bool put_entry(struct shared_store *store, const struct entry_id *id, struct span bytes,
                      struct error *error)
{
    struct key_name name = name_of(&id->key);
    if (!consume_reply(redis_command(store, error, "HSET %s %b %b", name.text, id->manifest.bytes,
                                     sizeof id->manifest.bytes, bytes.data, bytes.size)))
        return false;
    return consume_reply(redis_command(store, error, "EXPIRE %s " ENTRY_LIFE_SECONDS, name.text));
}

static bool remove_entry(struct shared_store *store, const struct entry_id *id, struct error *error)
{
    return consume_reply(redis_command(store, error, "HDEL %s %b", name_of(&id->key).text,
                                       id->manifest.bytes, sizeof id->manifest.bytes));
}

/* Whether `name` names the hash of a key's entries, and not a lease or another program's data. */
static bool is_entries_name(const redisReply *name)
{
    struct digest key;
    return span_starts(text_of(name), span_of(PREFIX)) &&
           digest_read_hex(&key, name->str + strlen(PREFIX));
}

static bool clear_key(struct shared_store *store, const char *name, struct entry_total *removed,
                      struct error *error)
{
    redisReply *fields = redis_command(store, error, "HKEYS %s", name);
    if (!fields)
        return false;
    bool ok = true;
    for (size_t i = 0; ok && fields->type == REDIS_REPLY_ARRAY && i < fields->elements; i++) {
        struct span field = text_of(fields->element[i]);
        redisReply *size =
            redis_command(store, error, "HSTRLEN %s %b", name, field.data, field.size);
        if (size && size->type == REDIS_REPLY_INTEGER)
            removed->bytes += (uint64_t)size->integer;
        removed->count++;
        ok = consume_reply(size);
    }
    freeReplyObject(fields);
    if (!ok)
        return false;
    return consume_reply(redis_command(store, error, "DEL %s", name));
}

/* Takes a step of a SCAN, removes the entries that the step finds, and advances `cursor`. The scan
 * has ended when the cursor is 0 again. */
static bool clear_some(struct shared_store *store, unsigned long long *cursor,
                       struct entry_total *removed, struct error *error)
{
    redisReply *reply =
        redis_command(store, error, "SCAN %llu MATCH " PREFIX "* COUNT 1000", *cursor);
    if (!reply)
        return false;
    bool ok = reply->type == REDIS_REPLY_ARRAY && reply->elements == 2 &&
              text_of(reply->element[0]).size && reply->element[1]->type == REDIS_REPLY_ARRAY;
    if (ok) {
        const redisReply *names = reply->element[1];
        *cursor = strtoull(reply->element[0]->str, NULL, 10);
        for (size_t i = 0; ok && i < names->elements; i++)
            if (is_entries_name(names->element[i]))
                ok = clear_key(store, names->element[i]->str, removed, error);
    } else {
        error_set(error, ERROR_SERVICE, "its answer to SCAN is malformed");
    }
    freeReplyObject(reply);
    return ok;
}

static bool clear_entries(struct shared_store *store, struct entry_total *removed,
                          struct error *error)
{
    unsigned long long cursor = 0;
    do {
        if (!clear_some(store, &cursor, removed, error))
            return false;
    } while (cursor);
    return true;
}

/* ---- Leases. ---- */

static bool is_leased(struct shared_store *store, const struct digest *key, bool *leased,
                      struct error *error)
{
    return consume_flag(redis_command(store, error, "EXISTS %s:lease", name_of(key).text), leased);
}

/* Sets `*held` if the lease's holder on the server is the holder in `terms`. */
static bool check_holder(struct shared_store *store, const struct lease_terms *terms, bool *held,
                         struct error *error)
{
    redisReply *reply = redis_command(store, error, "GET %s:lease", name_of(&terms->key).text);
    *held = span_is(text_of(reply), terms->holder);
    return consume_reply(reply);
}

/* After a reconnect the SET may have been sent twice, and the second SET is refused the lease that
 * the first took. So a refusal is followed by a check of who holds the lease. */
static bool take_lease(struct shared_store *store, const struct lease_terms *terms, bool *taken,
                       struct error *error)
{
    redisReply *reply =
        redis_command(store, error, "SET %s:lease %s NX PX %lld", name_of(&terms->key).text,
                      terms->holder, (long long)(terms->life / MILLISECOND));
    if (!consume_flag(reply, taken))
        return false;
    if (*taken)
        return true;
    return check_holder(store, terms, taken, error);
}

static bool renew_lease(struct shared_store *store, const struct lease_terms *terms,
                        struct error *error)
{
    bool held;
    if (!check_holder(store, terms, &held, error))
        return false;
    if (!held)
        return true;
    return consume_reply(redis_command(store, error, "PEXPIRE %s:lease %lld",
                                       name_of(&terms->key).text,
                                       (long long)(terms->life / MILLISECOND)));
}

static bool release_lease(struct shared_store *store, const struct lease_terms *terms,
                          struct error *error)
{
    bool held;
    if (!check_holder(store, terms, &held, error))
        return false;
    if (!held)
        return true;
    return consume_reply(redis_command(store, error, "DEL %s:lease", name_of(&terms->key).text));
}

const struct store_kind redis_store = {
    .open = redis_open,
    .close = redis_close,
    .list = list_entries,
    .has = has_entry,
    .get = get_entry,
    .put = put_entry,
    .remove = remove_entry,
    .clear = clear_entries,
    .lease = take_lease,
    .is_leased = is_leased,
    .renew = renew_lease,
    .release = release_lease,
};
