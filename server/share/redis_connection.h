/* The connection to a Redis or Valkey server. The first command connects and logs in, and a later
 * command reconnects if the server has dropped the connection. redis.c says what is stored. */
#ifndef SERVER_SHARE_REDIS_CONNECTION_H
#define SERVER_SHARE_REDIS_CONNECTION_H

#include <hiredis/hiredis.h>

#include "server/share/shared_store.h"

/* The `open` and `close` of struct store_kind. Neither call touches the network. */
struct shared_store *redis_open(struct span url, int64_t timeout);
void redis_close(struct shared_store *store);

/* Sends a command, in hiredis's format, and waits for the reply, which the caller frees. Returns
 * NULL on failure, also if the server replies with an error. */
redisReply *redis_command(struct shared_store *store, struct error *error, const char *format, ...);

#endif
