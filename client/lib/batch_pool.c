#include "client/lib/batch_pool.h"

#include <stdatomic.h>

#include "common/base.h"
#include "common/handoff.h"

/* Slots are emptied and filled by atomic exchange, since a fork() could leave a lock held forever
 * in the child. */
static _Atomic(wj_batch *) idle[8];

static wj_batch *swap_slot(size_t slot, wj_batch *batch)
{
    handoff_before_store(&idle[slot]);
    batch = atomic_exchange(&idle[slot], batch);
    handoff_after_load(&idle[slot]);
    return batch;
}

wj_batch *batch_pool_take(void)
{
    for (size_t i = 0; i < COUNT_OF(idle); i++) {
        wj_batch *batch = swap_slot(i, NULL);
        if (batch)
            return batch;
    }
    return wj_batch_new();
}

void batch_pool_return(wj_batch *batch)
{
    for (size_t i = 0; i < COUNT_OF(idle) && batch; i++)
        batch = swap_slot(i, batch);
    wj_batch_free(batch);
}

__attribute__((destructor)) static void free_idle(void)
{
    for (size_t i = 0; i < COUNT_OF(idle); i++)
        wj_batch_free(swap_slot(i, NULL));
}
