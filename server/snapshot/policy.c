#include "server/snapshot/policy.h"

#include <stdlib.h>

#include "server/cache/explain.h"
#include "server/snapshot/hindrance.h"
#include "server/snapshot/self_test.h"
#include "server/snapshot/spot_check.h"
#include "server/snapshot/trust.h"

/* The compiles that may leave snapshots, but are still asking for their leases. */
static LIST_HEAD(, snapshot_compile) upcoming_compiles;

static bool has_idle_core(const struct load *load)
{
    return !load->is_draining && self_tests_running() < load->free_slots;
}

bool snapshot_policy_wants_spot_check(const struct load *load)
{
    return spot_checks_pending() && has_idle_core(load);
}

/* ---- A queued request. ---- */

/* The outline is worked out when the request's turn first comes, since most queued requests only
 * join another request's job. */
struct outline *snapshot_request_outline(struct snapshot_request *state,
                                         const struct keyed_request *keyed,
                                         const struct toolchain *toolchain)
{
    if (!state->is_outlined && toolchain_can_snapshot(toolchain))
        state->outline = outline_new(keyed);
    state->is_outlined = true;
    return state->outline;
}

static bool family_has_upcoming_compile(const struct outline *outline)
{
    for (const struct snapshot_compile *compile = LIST_FIRST(&upcoming_compiles); compile;
         compile = LIST_NEXT(compile, link))
        if (digest_equal(&compile->outline->whole.family, &outline->whole.family))
            return true;
    return false;
}

bool snapshot_request_should_wait(struct snapshot_request *state, const struct keyed_request *keyed,
                                  const struct toolchain *toolchain)
{
    const struct parent *parent = toolchain_parent(toolchain, &keyed->toolchain);
    if (!parent)
        return false;
    const struct outline *outline = snapshot_request_outline(state, keyed, toolchain);
    struct stages stages;
    /* A snapshot of steps comes only at the end of its compile, which is too long to wait. */
    if (!outline || outline->has_steps)
        return false;
    if (!stages_plan(&stages, outline, parent_serial(parent), trust_of(&keyed->toolchain)))
        return false;
    bool has_waited = state->wait.attempt != 0;
    if (!stages.from && !has_waited && family_has_upcoming_compile(outline))
        return true;
    return attempts_are_worth_waiting_for(&stages, &state->wait);
}

void snapshot_request_release(struct snapshot_request *state)
{
    release(state->outline);
    state->outline = NULL;
}

/* ---- A compile. ---- */

/* A source's headers are likely to take longer than the self-test does on a core of its own. The
 * compile can then leave its snapshots at once, and the test will have passed by the end. */
static bool can_start_untested(const struct outline *outline, const struct load *load)
{
    return outline->has_includes && !load->is_draining && load->free_slots > 1 &&
           !self_tests_running();
}

/* The second core is not reserved, so that no later request has to wait for it. */
static bool has_second_core(const struct load *load)
{
    return load->free_slots > 1 + attempts_running_beside();
}

void snapshot_compile_init(struct snapshot_compile *compile, const struct keyed_request *keyed,
                           struct toolchain *toolchain, struct outline *outline,
                           const struct load *load)
{
    *compile = (struct snapshot_compile){
        .keyed = keyed,
        .outline = retain(outline),
        .attempt = {.packet = keyed->packet, .outline = outline, .toolchain = retain(toolchain)},
    };
    if (!outline)
        return;
    compile->attempt.starts_untested = can_start_untested(outline, load);
    compile->attempt.may_run_beside = outline->has_steps && has_second_core(load);
    compile->is_upcoming = true;
    LIST_INSERT_HEAD(&upcoming_compiles, compile, link);
}

static void leave_upcoming(struct snapshot_compile *compile)
{
    if (compile->is_upcoming)
        LIST_REMOVE(compile, link);
    compile->is_upcoming = false;
}

bool snapshot_compile_start(struct snapshot_compile *compile)
{
    leave_upcoming(compile);
    struct parent *parent =
        toolchain_parent(compile->attempt.toolchain, &compile->keyed->toolchain);
    if (!parent)
        return false;
    attempt_start(&compile->attempt, parent);
    return true;
}

void snapshot_compile_consider_self_test(const struct snapshot_compile *compile,
                                         const struct load *load)
{
    /* With a queue no core is ever idle, but then the test soon pays for itself. */
    bool may_start = has_idle_core(load) || (load->has_queue && !load->is_draining);
    const struct digest *subject = &compile->keyed->toolchain;
    if (compile->outline && compile->outline->has_steps)
        subject = attempt_untested_step(&compile->attempt);
    if (subject)
        self_test_consider(compile->attempt.toolchain, subject, compile->keyed, compile->outline,
                           may_start);
}

void snapshot_compile_explain(const struct snapshot_compile *compile, const struct packet *done)
{
    if (!toolchain_can_snapshot(compile->attempt.toolchain))
        return;
    char *hindrance =
        hindrance_describe(&compile->keyed->request, &compile->attempt, done->frame.body);
    if (hindrance)
        explain_note_hindrance(&compile->keyed->key, hindrance);
    free(hindrance);
}

void snapshot_compile_note_entry(const struct snapshot_compile *compile, struct packet *done,
                                 const struct cached_result *cached)
{
    if (compile->attempt.was_staged)
        spot_check_consider(&compile->attempt, compile->keyed, done, cached);
}

void snapshot_compile_release(struct snapshot_compile *compile)
{
    leave_upcoming(compile);
    release(compile->attempt.lineage);
    release(compile->attempt.toolchain);
    release(compile->outline);
}
