/* Redis or Valkey as a shared store.
 *
 *     warmjit:1:KEY         a hash, from the digest of each manifest to its entry
 *     warmjit:1:KEY:lease   the holder of the lease on KEY; it expires
 *
 * KEY is in hex. No script or transaction is used, so any proxy or ACL that allows plain commands
 * will do. */
#include <hiredis/hiredis.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/clock.h"
#include "common/redis_address.h"
#include "server/base/alloc.h"
#include "server/share/shared_store.h"

#define PREFIX "warmjit:1:"
/* From its last store. It also lets the volatile-* eviction policies take these keys first. */
#define ENTRY_LIFE_SECONDS "2592000"

struct redis {
    struct shared_store store;
    struct redis_address address;
    int64_t timeout;
    redisContext *context; /* NULL until it is needed, and after a failure */
};

struct key_name {
    char text[sizeof PREFIX + 2 * sizeof(struct digest)];
};

static struct key_name name_of(const struct digest *key)
{
    struct key_name name;
    snprintf(name.text, sizeof name.text, PREFIX "%s", digest_hex(key).text);
    return name;
}

/* ---- The connection. Formats are hiredis's, and a reply is the caller's to free. ---- */

static void disconnect(struct redis *redis)
{
    if (redis->context)
        redisFree(redis->context);
    redis->context = NULL;
}

static bool lose_connection(struct redis *redis, struct error *error)
{
    const redisContext *context = redis->context;
    const char *cause = context ? context->errstr : "out of memory";
    if (context && context->err == REDIS_ERR_IO && (errno == EAGAIN || errno == ETIMEDOUT))
        cause = "it did not answer in time";
    error_set(error, ERROR_UNREACHABLE, "%s", cause);
    disconnect(redis);
    return false;
}

static redisReply *send_command(struct redis *redis, struct error *error, const char *format,
                                va_list arguments)
{
    va_list copy;
    va_copy(copy, arguments);
    redisReply *reply = redisvCommand(redis->context, format, copy);
    va_end(copy);
    if (!reply) {
        lose_connection(redis, error);
    } else if (reply->type == REDIS_REPLY_ERROR) {
        /* A server that does not know AUTH quotes its arguments back. */
        bool secret = strncmp(format, "AUTH", strlen("AUTH")) == 0;
        error_set(error, ERROR_SERVICE, "%s",
                  secret ? "it refuses the user or password" : reply->str);
        freeReplyObject(reply);
        reply = NULL;
    }
    return reply;
}

static bool set_up(struct redis *redis, struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    redisReply *reply = send_command(redis, error, format, arguments);
    va_end(arguments);
    if (reply) {
        freeReplyObject(reply);
        return true;
    }
    error->kind = ERROR_UNREACHABLE; /* it would say the same to the next connection */
    disconnect(redis);
    return false;
}

static bool connect_to_server(struct redis *redis, struct error *error)
{
    const struct redis_address *address = &redis->address;
    struct timeval limit = {redis->timeout / SECOND, redis->timeout % SECOND / MICROSECOND};
    redis->context = redisConnectWithTimeout(address->host, (int)address->port, limit);
    if (!redis->context || redis->context->err ||
        redisSetTimeout(redis->context, limit) != REDIS_OK)
        return lose_connection(redis, error);
    bool ok = true;
    if (address->user[0])
        ok = set_up(redis, error, "AUTH %s %s", address->user, address->password);
    else if (address->password[0])
        ok = set_up(redis, error, "AUTH %s", address->password);
    return ok && (!address->database || set_up(redis, error, "SELECT %u", address->database));
}

/* Returns NULL on failure. */
static redisReply *command(struct shared_store *store, struct error *error, const char *format, ...)
{
    struct redis *redis = (struct redis *)store;
    va_list arguments;
    va_start(arguments, format);
    int64_t began = clock_now();
    bool tried = redis->context;
    redisReply *reply = tried ? send_command(redis, error, format, arguments) : NULL;
    /* A server drops connections that are idle, and all of them when it restarts. */
    bool has_time = !tried || clock_now() - began < redis->timeout / 2;
    if (!redis->context && has_time && connect_to_server(redis, error))
        reply = send_command(redis, error, format, arguments);
    va_end(arguments);
    return reply;
}

/* ---- Replies. ---- */

/* Frees `reply`, and fails if there is none. `yes` is a status such as OK, or a number above 0. */
static bool take_flag(redisReply *reply, bool *yes)
{
    *yes = reply && (reply->type == REDIS_REPLY_STATUS ||
                     (reply->type == REDIS_REPLY_INTEGER && reply->integer > 0));
    if (!reply)
        return false;
    freeReplyObject(reply);
    return true;
}

static bool take_any(redisReply *reply)
{
    return take_flag(reply, &(bool){0});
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
    redisReply *fields = command(store, error, "HKEYS %s", name_of(key).text);
    size_t count = fields && fields->type == REDIS_REPLY_ARRAY ? fields->elements : 0;
    for (size_t i = 0; i < count; i++) {
        struct digest manifest;
        if (digest_read(&manifest, text_of(fields->element[i])))
            buffer_append(manifests, &manifest, sizeof manifest);
    }
    return take_any(fields);
}

static bool has_entry(struct shared_store *store, const struct entry_id *id, bool *present,
                      struct error *error)
{
    return take_flag(command(store, error, "HEXISTS %s %b", name_of(&id->key).text,
                             id->manifest.bytes, sizeof id->manifest.bytes),
                     present);
}

static bool get_entry(struct shared_store *store, const struct entry_id *id, bool *present,
                      struct buffer *bytes, struct error *error)
{
    redisReply *reply = command(store, error, "HGET %s %b", name_of(&id->key).text,
                                id->manifest.bytes, sizeof id->manifest.bytes);
    struct span value = text_of(reply);
    *present = value.data;
    buffer_append(bytes, value.data, value.size);
    return take_any(reply);
}

static bool put_entry(struct shared_store *store, const struct entry_id *id, struct span bytes,
                      struct error *error)
{
    struct key_name name = name_of(&id->key);
    return take_any(command(store, error, "HSET %s %b %b", name.text, id->manifest.bytes,
                            sizeof id->manifest.bytes, bytes.data, bytes.size)) &&
           take_any(command(store, error, "EXPIRE %s " ENTRY_LIFE_SECONDS, name.text));
}

static bool remove_entry(struct shared_store *store, const struct entry_id *id, struct error *error)
{
    return take_any(command(store, error, "HDEL %s %b", name_of(&id->key).text, id->manifest.bytes,
                            sizeof id->manifest.bytes));
}

/* Whether this is the name of a key's entries, and not that of a lease or of something foreign. */
static bool names_entries(const redisReply *name)
{
    struct digest key;
    return span_starts(text_of(name), span_of(PREFIX)) &&
           digest_read_hex(&key, name->str + strlen(PREFIX));
}

static bool clear_key(struct shared_store *store, const char *name, struct removed_entries *removed,
                      struct error *error)
{
    redisReply *fields = command(store, error, "HKEYS %s", name);
    if (!fields)
        return false;
    bool ok = true;
    for (size_t i = 0; ok && fields->type == REDIS_REPLY_ARRAY && i < fields->elements; i++) {
        struct span field = text_of(fields->element[i]);
        redisReply *size = command(store, error, "HSTRLEN %s %b", name, field.data, field.size);
        if (size && size->type == REDIS_REPLY_INTEGER)
            removed->bytes += (uint64_t)size->integer;
        removed->count++;
        ok = take_any(size);
    }
    freeReplyObject(fields);
    return ok && take_any(command(store, error, "DEL %s", name));
}

/* Takes one step of a scan, and moves `cursor` on. The scan has ended when that is 0 again. */
static bool clear_some(struct shared_store *store, unsigned long long *cursor,
                       struct removed_entries *removed, struct error *error)
{
    redisReply *reply = command(store, error, "SCAN %llu MATCH " PREFIX "* COUNT 1000", *cursor);
    if (!reply)
        return false;
    bool ok = reply->type == REDIS_REPLY_ARRAY && reply->elements == 2 &&
              text_of(reply->element[0]).size && reply->element[1]->type == REDIS_REPLY_ARRAY;
    if (ok) {
        const redisReply *names = reply->element[1];
        *cursor = strtoull(reply->element[0]->str, NULL, 10);
        for (size_t i = 0; ok && i < names->elements; i++)
            if (names_entries(names->element[i]))
                ok = clear_key(store, names->element[i]->str, removed, error);
    } else {
        error_set(error, ERROR_SERVICE, "its answer to SCAN is malformed");
    }
    freeReplyObject(reply);
    return ok;
}

static bool clear_entries(struct shared_store *store, struct removed_entries *removed,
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
    return take_flag(command(store, error, "EXISTS %s:lease", name_of(key).text), leased);
}

static bool check_holder(struct shared_store *store, const struct lease_terms *terms, bool *held,
                         struct error *error)
{
    redisReply *reply = command(store, error, "GET %s:lease", name_of(&terms->key).text);
    *held = span_is(text_of(reply), terms->holder);
    return take_any(reply);
}

/* A command that was sent twice is refused the lease that it took the first time. */
static bool take_lease(struct shared_store *store, const struct lease_terms *terms, bool *taken,
                       struct error *error)
{
    return take_flag(command(store, error, "SET %s:lease %s NX PX %lld", name_of(&terms->key).text,
                             terms->holder, (long long)(terms->life / MILLISECOND)),
                     taken) &&
           (*taken || check_holder(store, terms, taken, error));
}

static bool renew_lease(struct shared_store *store, const struct lease_terms *terms,
                        struct error *error)
{
    bool held;
    return check_holder(store, terms, &held, error) &&
           (!held ||
            take_any(command(store, error, "PEXPIRE %s:lease %lld", name_of(&terms->key).text,
                             (long long)(terms->life / MILLISECOND))));
}

static bool release_lease(struct shared_store *store, const struct lease_terms *terms,
                          struct error *error)
{
    bool held;
    return check_holder(store, terms, &held, error) &&
           (!held || take_any(command(store, error, "DEL %s:lease", name_of(&terms->key).text)));
}

/* ---- The store. ---- */

static struct shared_store *open_store(struct span url, int64_t timeout)
{
    struct redis *redis = NEW(struct redis);
    redis_address_parse(&redis->address, url);
    redis->store.name = xformat("%s:%u", redis->address.host, redis->address.port);
    redis->timeout = timeout;
    return &redis->store;
}

static void close_store(struct shared_store *store)
{
    disconnect((struct redis *)store);
    free(store->name);
    free(store);
}

const struct store_kind redis_store = {
    .open = open_store,
    .close = close_store,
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
