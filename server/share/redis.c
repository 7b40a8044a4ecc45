#include "server/share/redis.h"

#include <hiredis/hiredis.h>
#include <stdarg.h>
#include <stdio.h>

#include "common/clock.h"
#include "server/base/alloc.h"
#include "server/base/compress.h"
#include "server/cache/store.h"

#define PREFIX "warmjit:1:"
/* From its last store. It also lets the volatile-* eviction policies take these keys first. */
#define ENTRY_LIFE_SECONDS "2592000"

enum { ITEM_MANIFEST, ITEM_CONTENTS, ITEM_SEAL, ITEM_COUNT };

/* Once a command has failed, the later ones do nothing. */
struct talk {
    struct redis *redis;
    struct exchange *exchange;
    char name[sizeof PREFIX + 2 * sizeof(struct digest)];
    bool failed;
    struct error *error;
};

void redis_close(struct redis *redis)
{
    if (redis->context)
        redisFree(redis->context);
    redis->context = NULL;
}

static void lose_connection(struct talk *talk)
{
    const redisContext *context = talk->redis->context;
    bool slow = context && context->err == REDIS_ERR_IO && (errno == EAGAIN || errno == ETIMEDOUT);
    talk->failed = !error_set(talk->error, ERROR_RETRY, "%s",
                              slow      ? "it did not answer in time"
                              : context ? context->errstr
                                        : "out of memory");
    redis_close(talk->redis);
}

/* `format` is hiredis's. Returns NULL on failure, and otherwise a reply for the caller to free. */
static redisReply *command(struct talk *talk, const char *format, ...)
{
    if (talk->failed)
        return NULL;
    va_list arguments;
    va_start(arguments, format);
    redisReply *reply = redisvCommand(talk->redis->context, format, arguments);
    va_end(arguments);
    if (!reply) {
        lose_connection(talk);
    } else if (reply->type == REDIS_REPLY_ERROR) {
        /* A server that does not know AUTH quotes its arguments back. */
        bool secret = strncmp(format, "AUTH", strlen("AUTH")) == 0;
        talk->failed = !error_set(talk->error, ERROR_SERVICE, "%s",
                                  secret ? "it refuses the user or password" : reply->str);
        freeReplyObject(reply);
        reply = NULL;
    }
    return reply;
}

/* Frees `reply`. Whether it is a status such as OK, or a number above 0. */
static bool is_yes(redisReply *reply)
{
    bool yes = reply && (reply->type == REDIS_REPLY_STATUS ||
                         (reply->type == REDIS_REPLY_INTEGER && reply->integer > 0));
    freeReplyObject(reply);
    return yes;
}

static struct span text_of(const redisReply *reply)
{
    if (!reply || reply->type != REDIS_REPLY_STRING)
        return (struct span){0};
    return (struct span){reply->str, (size_t)reply->len}; /* an int in hiredis 0.13 */
}

static void connect_to_server(struct talk *talk)
{
    struct redis *redis = talk->redis;
    const struct address *address = &redis->address;
    struct timeval limit = {redis->timeout / SECOND, redis->timeout % SECOND / MICROSECOND};
    redis->context = redisConnectWithTimeout(address->host, (int)address->port, limit);
    if (!redis->context || redis->context->err ||
        redisSetTimeout(redis->context, limit) != REDIS_OK)
        lose_connection(talk);
    if (address->user[0])
        is_yes(command(talk, "AUTH %s %s", address->user, address->password));
    else if (address->password[0])
        is_yes(command(talk, "AUTH %s", address->password));
    if (address->database)
        is_yes(command(talk, "SELECT %u", address->database));
    if (talk->failed) {
        talk->error->kind = ERROR_RETRY; /* it would say the same to the next */
        redis_close(redis);
    }
}

static bool unpack(struct span value, struct encoded_entry *encoded)
{
    struct buffer bytes = {0};
    struct document document = {0};
    struct error error;
    bool sound = decompress(value, &bytes) && document_parse(&document, xspan(&bytes), &error);
    if (sound) {
        struct span manifest = get_bytes(get_item(&document.root, ITEM_MANIFEST));
        struct span contents = get_bytes(get_item(&document.root, ITEM_CONTENTS));
        struct digest seal = entry_seal(&encoded->id, contents);
        buffer_append(&encoded->manifest, manifest.data, manifest.size);
        buffer_append(&encoded->contents, contents.data, contents.size);
        sound = span_equal(digest_span(&seal), get_bytes(get_item(&document.root, ITEM_SEAL))) &&
                encoded_entry_open(encoded);
    }
    document_free(&document);
    buffer_free(&bytes);
    return sound;
}

/* Returns false if it is damaged. */
static bool fetch_one(struct talk *talk, struct span field)
{
    struct exchange *exchange = talk->exchange;
    struct encoded_entry encoded = {.id.key = exchange->key};
    if (!digest_read(&encoded.id.manifest, field) ||
        digest_is_listed(&encoded.id.manifest, xspan(&exchange->known)))
        return true;
    redisReply *reply = command(talk, "HGET %s %b", talk->name, field.data, field.size);
    struct span value = text_of(reply);
    bool sound = value.data && unpack(value, &encoded);
    if (sound)
        buffer_append(&exchange->fetched, &encoded, sizeof encoded);
    else
        encoded_entry_free(&encoded);
    freeReplyObject(reply);
    return sound || !value.data;
}

static bool fetch(struct talk *talk)
{
    redisReply *fields = command(talk, "HKEYS %s", talk->name);
    size_t count = fields && fields->type == REDIS_REPLY_ARRAY ? fields->elements : 0;
    bool sound = true;
    for (size_t i = 0; i < count && i < STORE_VARIANT_LIMIT; i++)
        sound &= fetch_one(talk, text_of(fields->element[i]));
    freeReplyObject(fields);
    return sound;
}

static void store(struct talk *talk)
{
    const struct encoded_entry *encoded = &talk->exchange->encoded;
    struct span field = digest_span(&encoded->id.manifest);
    if (talk->exchange->steps & REDIS_OFFER &&
        is_yes(command(talk, "HEXISTS %s %b", talk->name, field.data, field.size)))
        return;
    struct digest seal = entry_seal(&encoded->id, xspan(&encoded->contents));
    struct writer writer = {0};
    struct buffer packed = {0};
    put_array(&writer, ITEM_COUNT);
    put_bytes(&writer, xspan(&encoded->manifest));
    put_bytes(&writer, xspan(&encoded->contents));
    put_bytes(&writer, digest_span(&seal));
    struct span value = compress(xspan(&writer.bytes), EFFORT_QUICK, &packed);
    is_yes(
        command(talk, "HSET %s %b %b", talk->name, field.data, field.size, value.data, value.size));
    talk->exchange->stored = !talk->failed;
    is_yes(command(talk, "EXPIRE %s " ENTRY_LIFE_SECONDS, talk->name));
    buffer_free(&packed);
    writer_free(&writer);
}

static bool holds_lease(struct talk *talk)
{
    redisReply *reply = command(talk, "GET %s:lease", talk->name);
    bool held = span_is(text_of(reply), talk->exchange->holder);
    freeReplyObject(reply);
    return held;
}

/* The lease comes before the entries, since its holder stores before it lets go. */
static bool take_steps(struct talk *talk)
{
    struct exchange *exchange = talk->exchange;
    long long life = talk->redis->lease_time / MILLISECOND;
    if (exchange->steps & REDIS_CLAIM) {
        exchange->leased =
            is_yes(command(talk, "SET %s:lease %s NX PX %lld", talk->name, exchange->holder, life));
        exchange->leased_elsewhere = !exchange->leased && !talk->failed;
    }
    if (exchange->steps & REDIS_PEEK)
        exchange->leased_elsewhere = is_yes(command(talk, "EXISTS %s:lease", talk->name));
    bool sound = !(exchange->steps & REDIS_FETCH) || fetch(talk);
    if (exchange->steps & REDIS_RENEW && holds_lease(talk))
        is_yes(command(talk, "PEXPIRE %s:lease %lld", talk->name, life));
    if (exchange->steps & (REDIS_OFFER | REDIS_PUBLISH))
        store(talk);
    /* A server that is too full to store will still let go, which spares the others their wait. */
    struct talk after = {talk->redis, exchange, "", !talk->redis->context, &(struct error){0}};
    memcpy(after.name, talk->name, sizeof after.name);
    if (exchange->steps & REDIS_RELEASE && holds_lease(&after))
        is_yes(command(&after, "DEL %s:lease", talk->name));
    return !talk->failed &&
           (sound || error_set(talk->error, ERROR_SERVICE, "an entry there is damaged"));
}

bool redis_exchange(struct redis *redis, struct exchange *exchange, struct error *error)
{
    struct talk talk = {redis, exchange, PREFIX, false, error};
    for (size_t i = 0; i < sizeof exchange->key.bytes; i++)
        snprintf(talk.name + strlen(PREFIX) + 2 * i, 3, "%02x", exchange->key.bytes[i]);
    bool reused = redis->context;
    int64_t began = clock_now();
    if (!reused)
        connect_to_server(&talk);
    if (take_steps(&talk))
        return true;
    /* A server drops connections that are idle, and all of them when it restarts. */
    bool dropped = reused && !redis->context && clock_now() - began < redis->timeout / 2;
    return dropped && redis_exchange(redis, exchange, error);
}
