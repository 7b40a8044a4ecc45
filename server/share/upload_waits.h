/* Makes the reply to a compile wait until the new entry is in the remote cache.
 *
 * Slurm and container runtimes kill the daemon as soon as a step's program has ended, and a program
 * may end by _exit() or a signal. So the only safe time to wait for an upload is before the program
 * has its kernel. The wait costs little, because the program's next miss would queue behind the
 * upload anyway.
 *
 * A wait lasts one timeout at most. After an upload has overrun that time, no reply waits until an
 * upload has ended in time again. Only remote.c uses this module, on the loop's thread. */
#ifndef SERVER_SHARE_UPLOAD_WAITS_H
#define SERVER_SHARE_UPLOAD_WAITS_H

#include "server/base/digest.h"
#include "server/base/waitlist.h"

/* The uploads to one store that replies may wait for. */
struct upload_waits {
    TAILQ_HEAD(upload_list, upload) uploads; /* the oldest first */
    int64_t timeout;
    bool store_is_slow;
};

void upload_waits_init(struct upload_waits *waits, int64_t timeout);
/* Notes that an entry of `key` is about to be uploaded. */
void upload_waits_begin(struct upload_waits *waits, const struct digest *key);
/* Notes that the oldest upload of `key` has ended, and wakes its waiters. `was_in_time` says that
 * the entry was stored within the timeout. */
void upload_waits_end(struct upload_waits *waits, const struct digest *key, bool was_in_time);
/* Parks `waiter` on the latest upload of `key`. Returns false if there is nothing to wait for. */
bool upload_waits_park(struct upload_waits *waits, const struct digest *key, struct waiter *waiter);

#endif
