#include "server/share/redis_connection.h"

#include <stdarg.h>
#include <stdlib.h>

#include "common/clock.h"
#include "common/redis_address.h"
#include "server/base/alloc.h"

struct redis {
    struct shared_store store;
    struct redis_address address;
    int64_t timeout;
    redisContext *context; /* NULL before the first command, and after a failure */
};

static void disconnect(struct redis *redis)
{
    if (redis->context)
        redisFree(redis->context);
    redis->context = NULL;
}

/* Reports the connection's failure as ERROR_UNREACHABLE, disconnects, and returns false. */
static bool lose_connection(struct redis *redis, struct error *error)
{
    const redisContext *context = redis->context;
    const char *cause = "out of memory";
    if (context)
        cause = context->errstr;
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
        /* A server that does not know AUTH quotes the password back, so its text is not shown. */
        if (strncmp(format, "AUTH", strlen("AUTH")) == 0)
            error_set(error, ERROR_SERVICE, "it refuses the user or password");
        else
            error_set(error, ERROR_SERVICE, "%s", reply->str);
        freeReplyObject(reply);
        reply = NULL;
    }
    return reply;
}

/* Sends a command that a new connection needs, and disconnects if the command fails. */
static bool send_setup_command(struct redis *redis, struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    redisReply *reply = send_command(redis, error, format, arguments);
    va_end(arguments);
    if (reply) {
        freeReplyObject(reply);
        return true;
    }
    error->kind = ERROR_UNREACHABLE; /* the server would refuse the next connection too */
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
        ok = send_setup_command(redis, error, "AUTH %s %s", address->user, address->password);
    else if (address->password[0])
        ok = send_setup_command(redis, error, "AUTH %s", address->password);
    if (ok && address->database)
        ok = send_setup_command(redis, error, "SELECT %u", address->database);
    return ok;
}

redisReply *redis_command(struct shared_store *store, struct error *error, const char *format, ...)
{
    struct redis *redis = (struct redis *)store;
    va_list arguments;
    va_start(arguments, format);
    int64_t began = clock_now();
    bool was_connected = redis->context;
    redisReply *reply = NULL;
    if (was_connected)
        reply = send_command(redis, error, format, arguments);
    /* A server drops idle connections, and drops every connection at a restart. So reconnect and
     * send again, unless the first try has used up half of the timeout. */
    bool has_time = !was_connected || clock_now() - began < redis->timeout / 2;
    if (!redis->context && has_time && connect_to_server(redis, error))
        reply = send_command(redis, error, format, arguments);
    va_end(arguments);
    return reply;
}

struct shared_store *redis_open(struct span url, int64_t timeout)
{
    struct redis *redis = NEW(struct redis);
    redis_address_parse(&redis->address, url);
    redis->store.name = xformat("%s:%u", redis->address.host, redis->address.port);
    redis->timeout = timeout;
    return &redis->store;
}

void redis_close(struct shared_store *store)
{
    disconnect((struct redis *)store);
    free(store->name);
    free(store);
}
