#include "server/daemon/request/steps.h"

#include <stdio.h>
#include <stdlib.h>

#include "server/cache/condemned.h"
#include "server/cache/index.h"
#include "server/runners/runners.h"
#include "server/share/remote.h"

void steps_init(struct request_steps *steps, struct packet *packet, const struct request *request,
                const struct arrival *arrival)
{
    steps->keyed.packet = retain(packet);
    steps->keyed.request = *request;
    steps->arrival = *arrival;
    steps->toolchain = toolchain_get(request);
    /* A daemon for each rank would overload the remote cache, and a view is never stored there. */
    if (arrival->bundles_only || request->view) {
        struct sharing *sharing = &steps->keyed.request.sharing;
        sharing->remote = sharing->home_store = sharing->upstream = (struct span){0};
    }
}

char *steps_end(struct request_steps *steps)
{
    waiter_cancel(&steps->parked);
    release(steps->toolchain);
    buffer_free(&steps->miss_reason);
    return shared_lookup_end(&steps->lookup);
}

/* A bypass is compiled, but never looked up, shared or stored. */
static bool is_bypass(const struct request_steps *steps)
{
    return steps->keyed.request.traits & TRAIT_BYPASS;
}

static enum progress identify_toolchain(struct request_steps *steps, struct error *error)
{
    const struct runner_ops *runner = runner_for(&steps->keyed.request);
    if (!runner->identify)
        return PROGRESS_DONE;
    return runner->identify(steps->toolchain, steps->arrival.time, &steps->parked, error);
}

static void make_key(struct request_steps *steps)
{
    struct keyed_request *keyed = &steps->keyed;
    const struct digest *identity = toolchain_identity(steps->toolchain);
    if (!digest_equal(&keyed->toolchain, identity))
        free(shared_lookup_end(&steps->lookup)); /* any lookup so far was for another key */
    keyed->toolchain = *identity;
    if (is_bypass(steps)) {
        moment unique = moment_next(); /* so that no other request joins the job */
        keyed->key = digest_of((struct span){(char *)&unique, sizeof unique});
    } else {
        key_make(keyed);
    }
}

static enum lookup look_in_cache(struct request_steps *steps, struct cached_result **cached)
{
    const struct request *request = &steps->keyed.request;
    const struct toolchain_facts facts = toolchain_facts(steps->toolchain);
    const struct requester requester = {request->cwd, request->base_dirs, steps->arrival.time,
                                        request, &facts};
    steps->miss_reason.size = 0;
    return index_find(&steps->keyed.key, &requester, &steps->parked, cached, &steps->miss_reason);
}

static enum progress prepare_runner(struct request_steps *steps, struct error *error)
{
    const struct keyed_request *keyed = &steps->keyed;
    const struct runner_ops *runner = runner_for(&keyed->request);
    if (steps->arrival.bundles_only) {
        error_set(error, ERROR_HANDBACK, "it is in no bundle");
        return PROGRESS_FAILED;
    }
    /* A daemon that is stopping holds a miss, parked on nothing, and the client sends it again to
     * the next daemon. An upload must get through, since it ends a job that the exit waits for. */
    if (steps->arrival.after_stop && !keyed->request.uploaded_files.size)
        return PROGRESS_PARKED;
    if (!runner->prepare)
        return PROGRESS_DONE;
    return runner->prepare(steps->toolchain, &keyed->key, steps->arrival.time, &steps->parked,
                           error);
}

static enum steps_result stop_at(enum progress progress)
{
    if (progress == PROGRESS_PARKED)
        return STEPS_PARKED;
    return STEPS_FAILED;
}

enum steps_result steps_take(struct request_steps *steps, struct cached_result **cached,
                             struct error *error)
{
    struct keyed_request *keyed = &steps->keyed;
    enum progress progress = identify_toolchain(steps, error);
    if (progress != PROGRESS_DONE)
        return stop_at(progress);

    make_key(steps);
    if (condemned_has_key(&keyed->key))
        remote_withdraw_overdue(&keyed->request.sharing, &keyed->key);

    if (!is_bypass(steps)) {
        enum lookup lookup = look_in_cache(steps, cached);
        if (lookup == LOOKUP_HIT)
            return STEPS_HIT;
        if (lookup == LOOKUP_PARKED)
            return STEPS_PARKED;
        steps->has_missed = true;
        if (shared_lookup_next(&steps->lookup, &keyed->request.sharing, &keyed->key,
                               &steps->parked))
            return STEPS_PARKED;
    }

    progress = prepare_runner(steps, error);
    if (progress != PROGRESS_DONE)
        return stop_at(progress);
    snprintf(keyed->compiler_title, sizeof keyed->compiler_title, "%s",
             toolchain_title(steps->toolchain));
    return STEPS_NEED_JOB;
}
