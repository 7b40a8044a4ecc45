#include "client/shim/tracked_handles.h"

#include <pthread.h>
#include <stdlib.h>

#include "client/shim/vendor.h"
#include "common/skip.h"

enum { BUCKETS = 509 };

static struct tracked_handle *buckets[BUCKETS];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void lock_table(void)
{
    pthread_mutex_lock(&mutex);
}

static void unlock_table(void)
{
    pthread_mutex_unlock(&mutex);
}

static void prepare_for_forks(void)
{
    pthread_atfork(lock_table, unlock_table, unlock_table);
}

/* Takes the lock, which the caller releases. Returns the link that points to the record of
 * `handle`, or the NULL link at the end of the handle's bucket. */
static struct tracked_handle **lock_and_find(const void *handle)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_for_forks);
    lock_table();
    struct tracked_handle **place = &buckets[(uintptr_t)handle % BUCKETS];
    while (*place && (*place)->handle != handle)
        place = &(*place)->next;
    return place;
}

struct tracked_handle *tracked_find(const void *handle)
{
    struct tracked_handle *tracked = *lock_and_find(handle);
    unlock_table();
    return tracked;
}

void tracked_remove(const void *handle)
{
    struct tracked_handle **place = lock_and_find(handle);
    struct tracked_handle *tracked = *place;
    if (tracked)
        *place = tracked->next;
    unlock_table();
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
    /* An earlier handle at this address may have been destroyed without the shim's knowledge. */
    tracked_remove(handle);
    if (!request)
        return NULL;
    /* Every call on a handle that is not tracked goes straight to the real library. */
    struct tracked_handle *tracked = NULL;
    if (!skip_includes(call->vendor->compiler->name))
        tracked = malloc(sizeof *tracked);
    if (!tracked) {
        wj_request_free(request);
        return NULL;
    }
    *tracked = (struct tracked_handle){
        .handle = handle, .vendor = call->vendor, .creator = call->real, .request = request};
    *lock_and_find(handle) = tracked;
    unlock_table();
    return tracked;
}

void tracked_bypass(struct tracked_handle *tracked, const char *reason)
{
    if (!tracked->bypass_reason)
        tracked->bypass_reason = strdup(reason);
    /* Without memory for the reason, marking the handle as finished also keeps the daemon out. */
    if (!tracked->bypass_reason)
        tracked->finished = true;
}
