/* The set of condemned results. A result is condemned when WARMJIT_VERIFY or a spot check finds
 * that the compiler gives another answer. The cache refuses to serve, store or pass on such a
 * result.
 *
 * The right result may have the same entry id as the wrong result, and the wrong result may get
 * another id when shared (server/share/outgoing.h). So a condemned result is recognised by its key
 * and its bytes. notices.h keeps the set the same in every daemon of a cache directory.
 *
 * Safe on any thread. */
#ifndef SERVER_CACHE_CONDEMNED_H
#define SERVER_CACHE_CONDEMNED_H

#include "server/cache/entry.h"

/* Identifies a result by its bytes as well as by the entry's id. */
struct sealed_id {
    struct entry_id id;
    struct digest seal; /* of the key and the encoded result, but not of the manifest */
};

struct sealed_id sealed_id_of(const struct entry_id *id, struct span result);

void condemned_add(const struct sealed_id *result);
/* Accepts the result again. The result stays condemned under each other id for which
 * condemned_add() was called. */
void condemned_remove(const struct sealed_id *result);
void condemned_close(void);

/* Whether any result of `key` is condemned. */
bool condemned_has_key(const struct digest *key);
/* Whether `result`, the encoded result of the entry `id`, is condemned. */
bool is_condemned(const struct entry_id *id, struct span result);

#endif
