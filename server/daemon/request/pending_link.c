#include "server/daemon/request/pending_link.h"

#include <stdlib.h>

#include "protocol/link_units.h"

struct link_step {
    struct pending_link *link;
    struct pending_request *pending; /* while the step is under way */
    struct cached_result *cached;    /* once the step has a result */
};

struct pending_link {
    struct refcount refcount;
    struct reply *reply;
    struct arrival arrival;
    link_callback *done;
    void *owner;
    struct link_plan plan;
    struct link_step *steps; /* numbered as in the plan */
    bool is_advancing;       /* a step that hits at once must not start advance() a second time */
};

static void advance(struct pending_link *link);

static void on_step_done(void *owner, const struct pending_answer *answer)
{
    struct link_step *step = owner;
    struct pending_link *link = step->link;
    if (answer->error) {
        link_plan_take_error(&link->plan, answer->error);
    } else {
        step->cached = retain(answer->cached);
        link_plan_take_result(&link->plan, (size_t)(step - link->steps), &step->cached->result);
        reply_add_step(link->reply, answer);
    }
    pending_free(step->pending);
    step->pending = NULL;
    if (!link->is_advancing)
        advance(link);
}

/* Takes the bytes of `frame`. */
static void start_step(struct pending_link *link, struct link_step *step, struct writer *frame)
{
    static const struct pending_callbacks callbacks = {.done = on_step_done};
    struct request request;
    struct error error;
    struct packet *packet = packet_parse(frame->bytes, &error);
    if (packet && request_get(&request, &packet->frame, &error)) {
        step->link = link;
        step->pending = pending_new(packet, &request, &link->arrival, &callbacks, step);
        pending_start(step->pending);
    } else {
        link_plan_take_error(&link->plan, &error);
    }
    release(packet);
}

/* Starts every step that can start, and calls `done` if the plan has ended. */
static void advance(struct pending_link *link)
{
    enum link_action action;
    link->is_advancing = true;
    do {
        size_t step;
        struct writer frame = {0};
        action = link_plan_next(&link->plan, &step, &frame);
        if (action == LINK_RUN_STEP)
            start_step(link, &link->steps[step], &frame);
    } while (action == LINK_RUN_STEP);
    link->is_advancing = false;

    if (action == LINK_MERGED)
        link->done(link->owner, &link->plan.merged, NULL);
    else if (action == LINK_FAILED)
        link->done(link->owner, NULL, &link->plan.error);
}

static void destroy(struct refcount *refcount)
{
    struct pending_link *link = (struct pending_link *)refcount;
    for (size_t i = 0; i < link->plan.step_count; i++)
        release(link->steps[i].cached);
    link_plan_free(&link->plan);
    free(link->steps);
    free(link);
}

struct pending_link *pending_link_new(struct reply *reply, const struct arrival *arrival,
                                      link_callback *done, void *owner)
{
    struct pending_link *link = NEW(struct pending_link);
    link->refcount = (struct refcount){1, destroy};
    link->reply = reply;
    link->arrival = *arrival;
    link->done = done;
    link->owner = owner;
    if (!link_plan_init(&link->plan, reply->request))
        out_of_memory();
    link->steps = xcalloc(link->plan.step_count, sizeof *link->steps);
    return link;
}

void pending_link_start(struct pending_link *link)
{
    advance(link);
}

void pending_link_free(struct pending_link *link)
{
    if (!link)
        return;
    for (size_t i = 0; i < link->plan.step_count; i++)
        pending_free(link->steps[i].pending);
    release(link);
}
