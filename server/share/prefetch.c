#include "server/share/prefetch.h"

#include "server/base/alloc.h"

static void ignore_call(const struct remote_call *call, enum remote_call_end end)
{
    (void)call;
    (void)end;
}

struct remote_queue *prefetcher_choose(struct prefetcher *prefetcher,
                                       const struct remote_queue *main, struct span url)
{
    for (size_t i = 0; i < prefetcher->count; i++)
        if (!prefetcher->queues[i]->current)
            return prefetcher->queues[i];
    if (prefetcher->count == PREFETCH_LIMIT)
        return prefetcher->queues[prefetcher->turn++ % PREFETCH_LIMIT];
    struct remote_queue *queue = NEW(struct remote_queue);
    remote_queue_open(queue, main->role, main->kind, url, main->timeout, ignore_call);
    prefetcher->queues[prefetcher->count++] = queue;
    return queue;
}

void prefetcher_rest(struct prefetcher *prefetcher, struct span url)
{
    for (size_t i = 0; i < prefetcher->count; i++) {
        struct remote_queue *queue = prefetcher->queues[i];
        if (queue->current)
            continue;
        queue->kind->close(queue->store);
        queue->store = queue->kind->open(url, queue->timeout);
    }
}

bool prefetcher_is_busy(const struct prefetcher *prefetcher)
{
    for (size_t i = 0; i < prefetcher->count; i++)
        if (prefetcher->queues[i]->current)
            return true;
    return false;
}

static void free_queue(uv_handle_t *watchdog)
{
    free(CONTAINER_OF(watchdog, struct remote_queue, watchdog));
}

void prefetcher_close(struct prefetcher *prefetcher)
{
    for (size_t i = 0; i < prefetcher->count; i++) {
        remote_queue_close(prefetcher->queues[i]);
        uv_close((uv_handle_t *)&prefetcher->queues[i]->watchdog, free_queue);
    }
}
