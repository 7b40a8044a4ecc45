#include "client/shim/tracked_handles.h"

#include <pthread.h>
#include <stdlib.h>

enum { BUCKETS = 509 };

static struct tracked_handle *buckets[BUCKETS];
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

/* Takes the lock, and returns where `handle` is listed, or would go. */
static struct tracked_handle **enter(const void *handle)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_for_forks);
    take();
    struct tracked_handle **place = &buckets[(uintptr_t)handle % BUCKETS];
    while (*place && (*place)->handle != handle)
        place = &(*place)->next;
    return place;
}

struct tracked_handle *tracked_find(const void *handle)
{
    struct tracked_handle *tracked = *enter(handle);
    give();
    return tracked;
}

void tracked_remove(const void *handle)
{
    struct tracked_handle **place = enter(handle);
    struct tracked_handle *tracked = *place;
    if (tracked)
        *place = tracked->next;
    give();
    if (!tracked)
        return;
    wj_request_free(tracked->request);
    wj_result_free(tracked->result);
    buffer_free(&tracked->expressions);
    free(tracked->bypass_reason);
    free(tracked->options);
    free(tracked);
}

struct tracked_handle *tracked_add(void *handle, const struct intercepted_call *call,
                                   wj_request *request)
{
    /* The last one at this address may have been destroyed by a route that the shim did not see. */
    tracked_remove(handle);
    struct tracked_handle *tracked = request ? malloc(sizeof *tracked) : NULL;
    if (!tracked) {
        wj_request_free(request);
        return NULL;
    }
    *tracked = (struct tracked_handle){
        .handle = handle, .vendor = call->vendor, .creator = call->real, .request = request};
    *enter(handle) = tracked;
    give();
    return tracked;
}

void tracked_bypass(struct tracked_handle *tracked, const char *reason)
{
    if (!tracked->bypass_reason)
        tracked->bypass_reason = strdup(reason);
    if (!tracked->bypass_reason)
        tracked->finished = true; /* which also keeps it from the daemon */
}
