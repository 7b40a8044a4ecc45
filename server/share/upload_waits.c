#include "server/share/upload_waits.h"

#include "common/clock.h"
#include "server/base/alloc.h"
#include "server/base/task.h"

struct upload {
    uv_timer_t deadline;
    struct upload_waits *waits;
    TAILQ_ENTRY(upload) link;
    struct digest key;
    struct waitlist waiters;
};

void upload_waits_init(struct upload_waits *waits, int64_t timeout)
{
    TAILQ_INIT(&waits->uploads);
    waits->timeout = timeout;
}

static void stop_waiting(struct upload *upload)
{
    TAILQ_REMOVE(&upload->waits->uploads, upload, link);
    uv_close((uv_handle_t *)&upload->deadline, handle_free);
    waitlist_wake(&upload->waiters);
}

static void on_deadline(uv_timer_t *timer)
{
    struct upload *upload = (struct upload *)timer;
    upload->waits->store_is_slow = true;
    stop_waiting(upload);
}

void upload_waits_begin(struct upload_waits *waits, const struct digest *key)
{
    if (waits->store_is_slow)
        return;
    struct upload *upload = NEW(struct upload);
    upload->waits = waits;
    upload->key = *key;
    TAILQ_INIT(&upload->waiters);
    TAILQ_INSERT_TAIL(&waits->uploads, upload, link);
    uv_timer_init(uv_default_loop(), &upload->deadline);
    uv_timer_start(&upload->deadline, on_deadline, (uint64_t)(waits->timeout / MILLISECOND), 0);
    /* The timer must not keep the daemon alive for a store that hangs. */
    uv_unref((uv_handle_t *)&upload->deadline);
}

void upload_waits_end(struct upload_waits *waits, const struct digest *key, bool was_in_time)
{
    if (was_in_time)
        waits->store_is_slow = false;
    struct upload *upload;
    TAILQ_FOREACH (upload, &waits->uploads, link) {
        if (digest_equal(&upload->key, key)) {
            stop_waiting(upload);
            return;
        }
    }
}

bool upload_waits_park(struct upload_waits *waits, const struct digest *key, struct waiter *waiter)
{
    for (struct upload *upload = TAILQ_LAST(&waits->uploads, upload_list); upload;
         upload = TAILQ_PREV(upload, upload_list, link)) {
        if (digest_equal(&upload->key, key)) {
            waitlist_park(&upload->waiters, waiter, NULL);
            return true;
        }
    }
    return false;
}
