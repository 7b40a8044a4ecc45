/* The results that a check has found wrong, which the cache refuses to serve, store or pass on.
 *
 * The right result may have the same entry id as the wrong one, and the wrong one may get another
 * id when it is shared (server/share/outgoing.h). So a condemned result is known by its key and its
 * bytes. notices.h keeps this set the same in every daemon of a cache directory.
 *
 * Safe on any thread. */
#ifndef SERVER_CACHE_CONDEMNED_H
#define SERVER_CACHE_CONDEMNED_H

#include "server/cache/entry.h"

/* Names one result exactly. */
struct sealed_id {
    struct entry_id id;
    struct digest seal; /* of the key and the encoded result, but not of the manifest */
};

struct sealed_id sealed_id_of(const struct entry_id *id, struct span result);

void condemned_add(const struct sealed_id *result);
/* Accepts the result again, except under another id that has itself been condemned. */
void condemned_remove(const struct sealed_id *result);
void condemned_close(void);

/* Whether any result of `key` is condemned. */
bool condemned_has_key(const struct digest *key);
/* Whether `result`, the encoded result of the entry `id`, is condemned. */
bool is_condemned(const struct entry_id *id, struct span result);

#endif
