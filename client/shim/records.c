#include <pthread.h>
#include <stdlib.h>

#include "client/shim/shim.h"

enum { BUCKETS = 509 };

static struct record *buckets[BUCKETS];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void take(void)
{
    pthread_mutex_lock(&mutex);
}

static void give(void)
{
    pthread_mutex_unlock(&mutex);
}

static void prepare_for_forks(void)
{
    pthread_atfork(take, give, give);
}

/* Takes the lock, and returns where the record of `handle` is, or would go. */
static struct record **enter(const void *handle)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_for_forks);
    take();
    struct record **place = &buckets[(uintptr_t)handle % BUCKETS];
    while (*place && (*place)->handle != handle)
        place = &(*place)->next;
    return place;
}

struct record *record_find(const void *handle)
{
    struct record *record = *enter(handle);
    give();
    return record;
}

void record_remove(const void *handle)
{
    struct record **place = enter(handle);
    struct record *record = *place;
    if (record)
        *place = record->next;
    give();
    if (!record)
        return;
    wj_request_free(record->request);
    wj_result_free(record->result);
    buffer_free(&record->expressions);
    free(record->unservable);
    free(record->options);
    free(record);
}

struct record *record_add(void *handle, const struct call *call, wj_request *request)
{
    /* The last one at this address may have been destroyed by a route that the shim did not see. */
    record_remove(handle);
    struct record *record = request ? malloc(sizeof *record) : NULL;
    if (!record) {
        wj_request_free(request);
        return NULL;
    }
    *record = (struct record){
        .handle = handle, .vendor = call->entry->vendor, .creator = call->real, .request = request};
    *enter(handle) = record;
    give();
    return record;
}

void record_spoil(struct record *record, const char *reason)
{
    if (!record->unservable)
        record->unservable = strdup(reason);
    if (!record->unservable)
        record->finished = true; /* which also keeps it from the daemon */
}
