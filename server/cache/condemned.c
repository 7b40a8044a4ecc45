#include "server/cache/condemned.h"

#include <pthread.h>
#include <stdlib.h>

#include "server/base/alloc.h"
#include "server/base/table.h"

struct condemned_result {
    struct sealed_id sealed;
    bool under_any_id; /* false once a compile has given the same result with another manifest */
};

struct condemned_key {
    struct table_entry entry;
    struct digest key;
    ARRAY(struct condemned_result) results;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct table keys;

struct sealed_id sealed_id_of(const struct entry_id *id, struct span result)
{
    return (struct sealed_id){*id, entry_seal(&(struct entry_id){.key = id->key}, result)};
}

static struct condemned_key *find(const struct digest *key)
{
    return table_find(&keys, digest_span(key));
}

static void drop(struct condemned_key *known)
{
    table_remove(&keys, known);
    ARRAY_FREE(&known->results);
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
    struct condemned_result added = {*result, .under_any_id = true};
    XARRAY_PUSH(&known->results, added);
    pthread_mutex_unlock(&lock);
}

static void acquit(struct condemned_key *known, const struct sealed_id *sealed)
{
    size_t kept = 0;
    ARRAY_FOREACH (struct condemned_result, result, &known->results) {
        if (digest_equal(&result->sealed.seal, &sealed->seal)) {
            if (digest_equal(&result->sealed.id.manifest, &sealed->id.manifest))
                continue;
            result->under_any_id = false;
        }
        known->results.items[kept++] = *result;
    }
    known->results.count = kept;
    if (!kept)
        drop(known);
}

void condemned_remove(const struct sealed_id *result)
{
    pthread_mutex_lock(&lock);
    struct condemned_key *known = find(&result->id.key);
    if (known)
        acquit(known, result);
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

static bool covers(const struct condemned_key *known, const struct sealed_id *sealed)
{
    ARRAY_FOREACH (const struct condemned_result, result, &known->results)
        if (digest_equal(&result->sealed.seal, &sealed->seal) &&
            (result->under_any_id ||
             digest_equal(&result->sealed.id.manifest, &sealed->id.manifest)))
            return true;
    return false;
}

bool is_condemned(const struct entry_id *id, struct span result)
{
    if (!condemned_has_key(&id->key))
        return false; /* the usual case, which needs no hashing */
    struct sealed_id sealed = sealed_id_of(id, result);
    pthread_mutex_lock(&lock);
    const struct condemned_key *known = find(&id->key);
    bool found = known && covers(known, &sealed);
    pthread_mutex_unlock(&lock);
    return found;
}
