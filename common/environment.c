#include "common/environment.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

/* Not _Thread_local, which in the shim would take room from every thread's stack. */
static pthread_key_t key;
static atomic_bool has_key;

static void make_key(void)
{
    has_key = pthread_key_create(&key, NULL) == 0;
}

static const struct environment *current(void)
{
    return has_key ? pthread_getspecific(key) : NULL;
}

static size_t chain_of(const char *name)
{
    return name[0] ? ((unsigned char)name[0] * 7U + (unsigned char)name[1]) % ENVIRONMENT_CHAINS
                   : 0;
}

void environment_index(struct environment *index)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_key);
    size_t count = 0;
    while (environ && environ[count])
        count++;
    if (count > ENVIRONMENT_LIMIT || !has_key)
        return;
    memset(index->first, 0, sizeof index->first);
    for (; count; count--) {
        uint16_t *first = &index->first[chain_of(environ[count - 1])];
        index->next[count - 1] = *first;
        *first = (uint16_t)count;
    }
    pthread_setspecific(key, index);
}

void environment_forget(void)
{
    if (has_key)
        pthread_setspecific(key, NULL);
}

const char *environment_next(struct span prefix, size_t *place)
{
    const struct environment *index = current();
    for (;;) {
        *place = !index   ? *place + 1
                 : *place ? index->next[*place - 1]
                          : index->first[chain_of(prefix.data)];
        const char *entry = *place && environ ? environ[*place - 1] : NULL;
        if (!entry || (entry[0] == prefix.data[0] && strncmp(entry, prefix.data, prefix.size) == 0))
            return entry;
    }
}

const char *environment_get(const char *name)
{
    if (!current())
        return getenv(name);
    struct span wanted = span_of(name);
    size_t place = 0;
    for (const char *entry; (entry = environment_next(wanted, &place));)
        if (entry[wanted.size] == '=')
            return entry + wanted.size + 1;
    return NULL;
}
