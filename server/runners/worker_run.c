#include "server/runners/worker_run.h"

#include <stdlib.h>

#include "common/clock.h"
#include "server/cache/condemned.h"
#include "server/runners/backoff.h"

static struct compile_output output_of(struct packet *done)
{
    wire_value body = done->frame.body;
    int64_t spared_time = get_int(get_field(body, "spared"));
    return (struct compile_output){
        .packet = done,
        .result = get_bytes(get_field(body, "result")),
        .manifest = get_bytes(get_field(body, "manifest")),
        .stamped_manifest = get_bytes(get_field(body, "stamped")),
        .why_unstored = get_bytes(get_field(body, "unstored")),
        .cpu_time = get_int(get_field(body, "cpu")) + spared_time,
        .spared_time = spared_time,
        .wall_time = get_int(get_field(body, "time")),
        .origin = ORIGIN_COMPILED,
    };
}

static void on_attempt_ended(struct attempt *attempt, struct packet *done,
                             const struct error *error)
{
    struct worker_run *worker = CONTAINER_OF(attempt, struct worker_run, compile.attempt);
    const struct run *run = &worker->run;
    /* A result of this key was condemned during the compile, and a snapshot may be to blame. The
     * requests will come back asking for a plain compile. */
    bool is_in_doubt =
        done && attempt->was_staged && condemned_has_key(&worker->compile.keyed->key);
    if (is_in_doubt) {
        run->callbacks->ended(run->owner, NULL, &run_interrupted);
    } else if (done) {
        worker->done = retain(done);
        snapshot_compile_explain(&worker->compile, done);
        struct compile_output output = output_of(done);
        run->callbacks->ended(run->owner, &output, NULL);
    } else {
        run->callbacks->ended(run->owner, NULL, error);
    }
}

void worker_run_init(struct worker_run *run, struct run_request *request,
                     const struct keyed_request *keyed, const struct load *load)
{
    struct outline *outline = NULL;
    if (!request->needs_plain_compile)
        outline = snapshot_request_outline(&request->snapshots, keyed, request->toolchain);
    snapshot_compile_init(&run->compile, keyed, request->toolchain, outline, load);
    run->compile.attempt.ended = on_attempt_ended;
}

enum progress worker_run_prepare(struct toolchain *toolchain, const struct digest *key,
                                 moment arrived, struct waiter *waiter, struct error *error)
{
    if (!backoff_allows(key, clock_now(), error))
        return PROGRESS_FAILED;
    return toolchain_start_parent(toolchain, arrived, waiter, error);
}

bool worker_run_is_ready(struct run_request *request)
{
    if (request->needs_plain_compile)
        return true;
    return !snapshot_request_should_wait(&request->snapshots, request->keyed, request->toolchain);
}

bool worker_run_start(struct run *run)
{
    return snapshot_compile_start(&((struct worker_run *)run)->compile);
}

void worker_run_poll(struct run *run, const struct load *load)
{
    snapshot_compile_consider_self_test(&((struct worker_run *)run)->compile, load);
}

void worker_run_kill(struct run *run, const struct error *error)
{
    attempt_kill(&((struct worker_run *)run)->compile.attempt, error);
}

void worker_run_requeue(struct worker_run *run)
{
    worker_run_kill(&run->run, &run_interrupted);
}

void worker_run_stored(struct run *run, const struct cached_result *cached)
{
    struct worker_run *worker = (struct worker_run *)run;
    snapshot_compile_note_entry(&worker->compile, worker->done, cached);
}

void worker_run_free(struct run *run)
{
    struct worker_run *worker = (struct worker_run *)run;
    snapshot_compile_release(&worker->compile);
    release(worker->done);
    free(worker);
}
