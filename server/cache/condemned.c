#include "server/cache/condemned.h"

#include <pthread.h>
#include <stdlib.h>

#include "server/base/alloc.h"
#include "server/base/table.h"

struct condemned_key {
    struct table_entry entry;
    struct digest key;
    struct buffer seals; /* digests; a seal covers the manifest's digest too */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct table keys;

struct sealed_id sealed_id_of(const struct entry_id *id, struct span result)
{
    return (struct sealed_id){*id, entry_seal(id, result)};
}

static struct condemned_key *find(const struct digest *key)
{
    return table_find(&keys, digest_span(key));
}

static void drop(struct condemned_key *known)
{
    table_remove(&keys, known);
    buffer_free(&known->seals);
    free(known);
}

void condemned_add(const struct sealed_id *result)
{
    pthread_mutex_lock(&lock);
    struct condemned_key *known = find(&result->id.key);
    if (!known) {
        known = NEW(struct condemned_key);
        known->key = result->id.key;
        table_add(&keys, known, digest_span(&known->key));
    }
    if (!digest_is_listed(&result->seal, xspan(&known->seals)))
        buffer_append(&known->seals, &result->seal, sizeof result->seal);
    pthread_mutex_unlock(&lock);
}

static void remove_seal(struct condemned_key *known, const struct digest *seal)
{
    struct digest *seals = (void *)known->seals.data;
    size_t kept = 0;
    for (size_t i = 0; i < known->seals.size / sizeof *seals; i++)
        if (!digest_equal(&seals[i], seal))
            seals[kept++] = seals[i];
    known->seals.size = kept * sizeof *seals;
    if (!kept)
        drop(known);
}

void condemned_remove(const struct sealed_id *result)
{
    pthread_mutex_lock(&lock);
    struct condemned_key *known = find(&result->id.key);
    if (known)
        remove_seal(known, &result->seal);
    pthread_mutex_unlock(&lock);
}

void condemned_close(void)
{
    pthread_mutex_lock(&lock);
    TABLE_FOREACH (struct condemned_key, known, &keys)
        drop(known);
    pthread_mutex_unlock(&lock);
}

bool condemned_has_key(const struct digest *key)
{
    pthread_mutex_lock(&lock);
    bool found = find(key);
    pthread_mutex_unlock(&lock);
    return found;
}

bool is_condemned(const struct entry_id *id, struct span result)
{
    if (!condemned_has_key(&id->key))
        return false; /* the usual case, which needs no hashing */
    struct digest seal = entry_seal(id, result);
    pthread_mutex_lock(&lock);
    const struct condemned_key *known = find(&id->key);
    bool found = known && digest_is_listed(&seal, xspan(&known->seals));
    pthread_mutex_unlock(&lock);
    return found;
}
