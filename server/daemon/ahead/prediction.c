#include "server/daemon/ahead/prediction.h"

#include "server/cache/condemned.h"
#include "server/daemon/ahead/source_file.h"
#include "server/daemon/request/steps.h"
#include "server/jobs/scheduler.h"

struct prediction {
    struct request_steps steps;
    struct job_waiter waiter;
    prediction_callback *callback;
    void *owner;
    struct source_file *source_file; /* from the first compile on, for a compiler program */
    /* What to report if the steps end in a miss; or PREDICTION_COMPILED, to start a job then. */
    enum prediction_news after_miss;
};

/* The compiler must be the daemon's to run, and no option may have effects beyond the result. */
bool request_is_predictable(const struct request *request)
{
    return request->toolchain.compiler->runner->can_repeat_compile && !request->view &&
           !(request->traits & (TRAIT_BYPASS | TRAIT_UNVETTED));
}

static void submit(struct prediction *prediction)
{
    struct job_waiter *waiter = &prediction->waiter;
    waiter->request.needs_plain_compile = condemned_has_key(&prediction->steps.keyed.key);
    waiter->miss_reason = xspan(&prediction->steps.miss_reason);
    waiter->lease_waits = 0;
    scheduler_submit(waiter);
}

static void take_steps(struct prediction *prediction)
{
    struct cached_result *cached;
    switch (steps_take(&prediction->steps, &cached, &(struct error){0})) {
    case STEPS_HIT:
        prediction->callback(prediction->owner, PREDICTION_FOUND, cached);
        break;
    case STEPS_NEED_JOB:
        if (prediction->after_miss == PREDICTION_COMPILED)
            submit(prediction);
        else
            prediction->callback(prediction->owner, prediction->after_miss, NULL);
        break;
    case STEPS_PARKED:
        break;
    case STEPS_FAILED:
        prediction->callback(prediction->owner, PREDICTION_FAILED, NULL);
        break;
    }
}

static void on_woken(struct waiter *parked)
{
    take_steps(CONTAINER_OF(parked, struct prediction, steps.parked));
}

/* Each pass counts as a new arrival, since other daemons may have added entries meanwhile. */
static void begin_steps(struct prediction *prediction, enum prediction_news after_miss)
{
    prediction->after_miss = after_miss;
    prediction->steps.arrival.time = moment_next();
    take_steps(prediction);
}

static void on_job_ended(struct job_waiter *waiter, const struct job_outcome *job)
{
    struct prediction *prediction = CONTAINER_OF(waiter, struct prediction, waiter);
    if (job->ending == JOB_COMPILED && waiter->is_leader)
        prediction->callback(prediction->owner, PREDICTION_COMPILED, job->cached);
    else if (job->ending == JOB_COMPILED)
        prediction->callback(prediction->owner, PREDICTION_FOUND, job->cached);
    else if (job->ending == JOB_REQUEUED)
        prediction->callback(prediction->owner, PREDICTION_INTERRUPTED, NULL);
    else if (job_was_leased_elsewhere(job->ending))
        begin_steps(prediction, PREDICTION_LEASED);
    else
        prediction->callback(prediction->owner, PREDICTION_FAILED, NULL);
}

/* Returns a frame of `request`, which the worker will be sent, and reads `copy` back from there.
 * Returns NULL if that is no predictable request. */
static struct packet *packet_of(const struct request *request, struct request *copy)
{
    struct writer writer = {0};
    struct error ignored;
    request_put(&writer, 1, request);
    put_bool(put_key(&writer, "predicted"), true); /* so that the compiler writes no user's file */
    if (!frame_end(&writer, &ignored)) {
        writer_free(&writer);
        return NULL;
    }
    struct packet *packet = packet_parse(writer.bytes, &ignored);
    if (packet && request_get(copy, &packet->frame, &ignored) && request_is_predictable(copy))
        return packet;
    release(packet);
    return NULL;
}

/* Takes the caller's reference to `packet`, which `request` was read from. */
static void adopt_request(struct prediction *prediction, struct packet *packet,
                          const struct request *request)
{
    struct request_steps *steps = &prediction->steps;
    *steps = (struct request_steps){.parked.wake = on_woken};
    steps_init(steps, packet, request, &(struct arrival){0});
    steps->keyed.request.sharing.is_prediction = true;
    key_hash_contents(&steps->keyed, packet->frame.document.zone);
    prediction->waiter.request.keyed = &steps->keyed;
    prediction->waiter.request.toolchain = steps->toolchain;
    release(packet);
}

static void drop_request(struct prediction *prediction)
{
    scheduler_cancel(&prediction->waiter);
    free(steps_end(&prediction->steps));
    release(prediction->steps.keyed.packet);
}

struct prediction *prediction_new(const struct request *request, uint64_t forecast,
                                  prediction_callback *callback, void *owner)
{
    struct request copy;
    struct packet *packet = packet_of(request, &copy);
    if (!packet)
        return NULL;
    struct prediction *prediction = NEW(struct prediction);
    prediction->callback = callback;
    prediction->owner = owner;
    prediction->waiter.request.forecast = forecast;
    prediction->waiter.client = ~forecast; /* unlike any process id */
    prediction->waiter.job_ended = on_job_ended;
    adopt_request(prediction, packet, &copy);
    return prediction;
}

/* Makes the request name `path` as its source, which leaves the key as it is. */
static bool move_source(struct prediction *prediction, const char *path)
{
    struct request moved = prediction->steps.keyed.request;
    struct request copy;
    moved.name = moved.real_name = span_of(path);
    struct packet *packet = packet_of(&moved, &copy);
    if (!packet)
        return false;
    drop_request(prediction);
    adopt_request(prediction, packet, &copy);
    prediction->steps.lookup.next = PLACE_COUNT; /* the key has been looked up already */
    return true;
}

static void on_source_file_ready(void *owner, bool is_ready, const char *copy)
{
    struct prediction *prediction = owner;
    if (is_ready && (!copy || move_source(prediction, copy)))
        begin_steps(prediction, PREDICTION_COMPILED);
    else
        prediction->callback(prediction->owner, PREDICTION_FAILED, NULL);
}

void prediction_look_up(struct prediction *prediction)
{
    free(shared_lookup_end(&prediction->steps.lookup));
    begin_steps(prediction, PREDICTION_MISSING);
}

void prediction_compile(struct prediction *prediction)
{
    const struct keyed_request *keyed = &prediction->steps.keyed;
    prediction->waiter.is_leader = false;
    if (source_file_is_needed(&keyed->request) && !prediction->source_file)
        prediction->source_file = source_file_prepare(keyed, on_source_file_ready, prediction);
    else
        begin_steps(prediction, PREDICTION_COMPILED);
}

const struct digest *prediction_key(const struct prediction *prediction)
{
    return &prediction->steps.keyed.key;
}

bool prediction_has_started(const struct prediction *prediction)
{
    return prediction->waiter.is_leader;
}

void prediction_free(struct prediction *prediction)
{
    if (!prediction)
        return;
    drop_request(prediction);
    source_file_free(prediction->source_file);
    free(prediction);
}
