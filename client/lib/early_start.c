#include "client/lib/early_start.h"

#include "client/lib/batch_job.h"
#include "client/lib/batch_pool.h"
#include "client/lib/prepare_toolchain.h"
#include "common/clock.h"

/* No job has the frame's id, so the batch passes over the daemon's reply. */
static void send_prepare(wj_batch *batch, struct toolchain_spec spec)
{
    struct error ignored;
    struct preparation preparation = {.error = &ignored};
    if (!msgpack_zone_init(&preparation.arena, MSGPACK_ZONE_CHUNK_SIZE))
        return;
    if (prepare_toolchain(&preparation, &batch->found[spec.compiler->id], &spec)) {
        struct writer writer = {0};
        frame_begin(&writer, "prepare", ++batch->last_id);
        toolchain_spec_put(&writer, &spec);
        if (!channel_send(&batch->connection.channel, &writer, clock_now(), &ignored))
            connection_close(&batch->connection);
    }
    msgpack_zone_destroy(&preparation.arena);
}

static bool connect_batch(wj_batch *batch)
{
    if (clock_now() < batch->outage.until)
        return false;
    return connection_check(&batch->connection) || connection_open_early(&batch->connection);
}

void early_start(const struct toolchain_spec *spec)
{
    wj_batch *batch = batch_pool_take();
    if (batch && connect_batch(batch) && spec)
        send_prepare(batch, *spec);
    batch_pool_return(batch);
}
