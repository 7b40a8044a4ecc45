#include "server/jobs/job.h"

#include <assert.h>
#include <stdlib.h>

#include "common/clock.h"
#include "server/base/log.h"
#include "server/cache/counters.h"
#include "server/cache/insert.h"
#include "server/jobs/compiled_ahead.h"
#include "server/runners/backoff.h"
#include "server/share/lease.h"

/* A reply waits this long for its result to be stored. What a client has been given then survives
 * the daemon's death, and yet a slow disk holds up no client for long. */
enum { STORE_WAIT_MILLISECONDS = 50 };

struct job {
    enum job_state state;
    const struct job_callbacks *callbacks;
    void *owner;
    struct keyed_request keyed;
    uint64_t forecast; /* unless 0, the job was started for a prediction of this forecast */
    char *miss_reason;
    struct lease *lease; /* NULL if the job takes none */
    struct run *run;     /* NULL in JOB_WATCHING and JOB_ENDED */
    int64_t run_started; /* by clock_now() */
    struct waiter stored;
    uv_timer_t store_timer;
    struct job_outcome outcome;
};

static void destroy(uv_handle_t *timer)
{
    struct job *job = CONTAINER_OF(timer, struct job, store_timer);
    assert(job->state == JOB_ENDED && !job->run);
    release(job->keyed.packet);
    release(job->outcome.cached);
    free(job->outcome.remote_trouble);
    free(job->miss_reason);
    free(job);
}

static void move_to(struct job *job, enum job_state state)
{
    enum job_state from = job->state;
    assert(state > from);
    job->state = state;
    job->callbacks->moved(job->owner, from, state);
}

static void free_run(struct job *job)
{
    if (job->run)
        job->run->ops->free_run(job->run);
    job->run = NULL;
}

static void end(struct job *job, enum job_ending ending)
{
    const struct cached_result *cached = job->outcome.cached;
    const struct entry_id *new_entry = NULL;
    if (cached && cached->is_entry)
        new_entry = &cached->id;
    job->outcome.ending = ending;
    if (job->lease)
        job->outcome.remote_trouble = lease_take_warning(job->lease);
    lease_end(job->lease, &job->keyed.request.sharing, new_entry);
    free_run(job);
    waiter_cancel(&job->stored);
    uv_close((uv_handle_t *)&job->store_timer, destroy);
    move_to(job, JOB_ENDED);
}

/* ---- JOB_STORING ---- */

static void on_stored(struct waiter *waiter)
{
    end(CONTAINER_OF(waiter, struct job, stored), JOB_COMPILED);
}

static void on_store_too_slow(uv_timer_t *timer)
{
    end(CONTAINER_OF(timer, struct job, store_timer), JOB_COMPILED);
}

static void count_compile(const struct compile_output *output, const struct result *result)
{
    /* An output that took no time is a replay of files that a caller once compiled. */
    if (output->wall_time > 0) {
        counter_increment(COUNTER_COMPILES);
        counter_add(COUNTER_COMPILE_NS, (uint64_t)output->wall_time);
    }
    if (result->verdict != VERDICT_OK)
        counter_increment(COUNTER_FAILED_COMPILES);
    counters_save(); /* with the entry, since the daemon may be killed as soon as it has replied */
}

static void store(struct job *job, const struct compile_output *output)
{
    struct cached_result *cached = job->outcome.cached;
    backoff_forget(&job->keyed.key);
    if (job->forecast)
        counter_increment(COUNTER_AHEAD_COMPILES);
    count_compile(output, &cached->result);
    job->stored.wake = on_stored;
    uv_timer_start(&job->store_timer, on_store_too_slow, STORE_WAIT_MILLISECONDS, 0);
    cache_insert_compiled(&job->keyed, output, cached, span_of(job->miss_reason), &job->stored);
    if (job->forecast)
        compiled_ahead_add(job->forecast, &job->keyed, cached, output->wall_time);
    if (job->run->ops->stored)
        job->run->ops->stored(job->run, cached);
    move_to(job, JOB_STORING);
}

/* ---- JOB_RUNNING ---- */

static void fail(struct job *job, const struct error *error)
{
    log_line("%.*s: %s", SPAN_ARG(request_title(&job->keyed.request)), error->text);
    counter_increment(COUNTER_LOST_JOBS);
    job->outcome.error = error;
    end(job, JOB_FAILED);
}

static void on_run_ended(void *owner, const struct compile_output *output,
                         const struct error *error)
{
    static const struct error malformed = {ERROR_WORKER_LOST, "the compile's result is malformed"};
    struct job *job = owner;
    assert(job->state == JOB_RUNNING);
    job->outcome.run_time = clock_now() - job->run_started;
    if (output)
        job->outcome.cached = cached_result_copy(output->result, output->cpu_time);

    if (output && job->outcome.cached)
        store(job, output);
    else if (output)
        fail(job, &malformed);
    else if (error != &run_interrupted)
        fail(job, error);
    else
        end(job, JOB_REQUEUED);
}

static struct run_request *next_request(void *owner, struct run_request *request)
{
    const struct job *job = owner;
    return job->callbacks->next_request(job->owner, request);
}

static void ask_caller(void *owner, struct run_request *request)
{
    const struct job *job = owner;
    job->callbacks->ask_caller(job->owner, request);
}

static void start_run(struct job *job)
{
    job->run_started = clock_now();
    if (job->run->ops->start(job->run))
        move_to(job, JOB_RUNNING);
    else
        end(job, JOB_TOOLCHAIN_CHANGED);
}

void job_poll(struct job *job, const struct load *load)
{
    assert(job->state == JOB_RUNNING || job->state == JOB_STORING);
    job->run->ops->poll(job->run, load);
}

void job_request_left(struct job *job, const struct run_request *request)
{
    if (job->state == JOB_RUNNING && job->run->ops->request_left)
        job->run->ops->request_left(job->run, request);
}

void job_kill(struct job *job, const struct error *error)
{
    assert(job->state == JOB_RUNNING);
    job->run->ops->kill(job->run, error);
}

void job_interrupt(struct job *job)
{
    job_kill(job, &run_interrupted);
}

/* ---- JOB_CLAIMING and JOB_WATCHING ---- */

/* A prediction passes over a key that another daemon is compiling. */
static bool has_request_that_waits(struct job *job)
{
    struct run_request *request = next_request(job, NULL);
    while (request && request->forecast)
        request = next_request(job, request);
    return request != NULL;
}

static void on_lease_event(void *owner, enum lease_event event)
{
    struct job *job = owner;
    assert(job->state == JOB_CLAIMING || job->state == JOB_WATCHING);
    if (event == LEASE_COMPILE) {
        assert(job->state == JOB_CLAIMING); /* a job that watches has given up its slot */
        start_run(job);
    } else if (event == LEASE_GIVE_UP) {
        end(job, JOB_HOLDER_TOO_SLOW);
    } else if (event == LEASE_WAIT && has_request_that_waits(job)) {
        if (job->state == JOB_CLAIMING) {
            free_run(job);
            move_to(job, JOB_WATCHING);
        }
    } else if (job->state == JOB_WATCHING) {
        end(job, JOB_WAITED_ELSEWHERE);
    } else {
        end(job, JOB_FOUND_ELSEWHERE);
    }
}

/* ---- JOB_NEW ---- */

struct job *job_new(const struct runner_ops *runner, struct run_request *request,
                    const struct load *load, const struct job_callbacks *callbacks, void *owner)
{
    static const struct run_callbacks run_callbacks = {on_run_ended, next_request, ask_caller};
    struct job *job = NEW(struct job);
    job->callbacks = callbacks;
    job->owner = owner;
    job->keyed = *request->keyed;
    job->forecast = request->forecast;
    retain(job->keyed.packet);
    job->outcome.keyed = &job->keyed;
    job->outcome.began = moment_next();
    uv_timer_init(uv_default_loop(), &job->store_timer);
    job->run = runner->new_run(request, &job->keyed, load);
    *job->run = (struct run){runner, &run_callbacks, job};
    return job;
}

void job_start(struct job *job, struct span miss_reason, bool takes_lease)
{
    assert(job->state == JOB_NEW);
    job->miss_reason = xstring(miss_reason);
    if (takes_lease)
        job->lease = lease_seek(&job->keyed.request.sharing, &job->keyed.key, on_lease_event, job);
    if (job->lease)
        move_to(job, JOB_CLAIMING);
    else
        start_run(job);
}

enum job_state job_state(const struct job *job)
{
    return job->state;
}

const struct keyed_request *job_request(const struct job *job)
{
    return &job->keyed;
}

const struct job_outcome *job_outcome(const struct job *job)
{
    assert(job->state == JOB_ENDED);
    return &job->outcome;
}
