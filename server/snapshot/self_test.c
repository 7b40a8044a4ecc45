#include "server/snapshot/self_test.h"

#include <stdlib.h>

#include "common/clock.h"
#include "server/base/log.h"
#include "server/cache/cached_result.h"
#include "server/snapshot/attempt.h"
#include "server/snapshot/test_script.h"
#include "server/snapshot/trust.h"

#define COMPILE_TIME_LIMIT (120 * SECOND)

struct self_test {
    LIST_ENTRY(self_test) link;
    struct toolchain *toolchain;
    struct attempt attempt;
    struct digest subject;
    const struct test_script *script;
    size_t trial;
    size_t index;    /* of the script's compile that is under way */
    unsigned passed; /* the features of the trials that have passed */
    struct digest family;
    struct outline *outline; /* of the attempt */
    struct packet *resumed;  /* the last staged answer */
    bool has_differed;
    ARRAY(struct seen_step) steps; /* of the compiles that were to be resumed */

    /* The latest request that was compiled without snapshots for want of this test. */
    struct keyed_request keyed;
    struct outline *missed;
};

static LIST_HEAD(, self_test) tests;

static void forget_compile(struct self_test *test)
{
    release(test->attempt.packet);
    release(test->outline);
    test->attempt.packet = NULL;
    test->outline = NULL;
}

static void end(struct self_test *test)
{
    LIST_REMOVE(test, link);
    forget_compile(test);
    release(test->resumed);
    release(test->keyed.packet);
    release(test->missed);
    release(test->toolchain);
    ARRAY_FREE(&test->steps);
    free(test);
}

static struct parent *parent_of(const struct self_test *test)
{
    return toolchain_parent(test->toolchain, &test->keyed.toolchain);
}

/* ---- After the last trial. ---- */

/* A test that has come to no lasting conclusion leaves no snapshots. */
static void note_inconclusive(const struct self_test *test, unsigned count)
{
    const struct parent *parent = parent_of(test);
    if (!parent)
        return;
    toolchain_note_inconclusive_tests(test->toolchain, count);
    snapshots_forget(parent_serial(parent));
}

static void on_caught_up(struct attempt *attempt, struct packet *last, const struct error *error)
{
    (void)last, (void)error;
    end(CONTAINER_OF(attempt, struct self_test, attempt));
}

static bool was_always_resumed(const struct self_test *test, const struct digest *code)
{
    ARRAY_FOREACH (const struct seen_step, step, &test->steps)
        if (digest_equal(&step->code, code) && step->resumptions < step->starts)
            return false;
    return true;
}

/* Records a verdict on each step that had none. A failure other than a difference may be the fault
 * of the caller's variables, which can add options. */
static void conclude_steps(struct self_test *test)
{
    ARRAY_FOREACH (const struct seen_step, step, &test->steps) {
        if (trust_of(&step->code) || (!test->passed && !test->has_differed))
            continue;
        unsigned trust = TRUST_TESTED;
        if (was_always_resumed(test, &step->code))
            trust |= test->passed;
        char *title = xformat("%s's %s", test->keyed.compiler_title, step->program);
        trust_set(&step->code, title, trust);
        free(title);
    }
    if (!trust_of(&test->subject))
        note_inconclusive(test, INCONCLUSIVE_TEST_LIMIT);
    end(test);
}

/* Records the verdict, and builds the snapshots that the latest request would have left. */
static void conclude_library(struct self_test *test)
{
    struct parent *parent = parent_of(test);
    struct attempt *attempt = &test->attempt;
    struct stages stages;
    const struct digest *compiler = &test->keyed.toolchain;
    /* A variable of the caller's, such as one that silences warnings, may be at fault. */
    if (test->passed != TRUST_ALL && test->keyed.request.toolchain.environment.count)
        note_inconclusive(test, INCONCLUSIVE_TEST_LIMIT);
    else
        trust_set(compiler, test->keyed.compiler_title, TRUST_TESTED | test->passed);
    if (parent && test->passed != TRUST_ALL)
        snapshots_forget(parent_serial(parent)); /* untested compiles may have left them */
    if (!parent || !stages_plan(&stages, test->missed, parent_serial(parent), trust_of(compiler)) ||
        stages.first_cut >= stages.end_cut ||
        attempts_are_worth_waiting_for(&stages, &(struct attempt_wait){0})) {
        end(test);
        return;
    }
    test->outline = retain(test->missed);
    *attempt = (struct attempt){retain(test->keyed.packet), test->outline, test->toolchain,
                                .builds_only = true, .ended = on_caught_up};
    attempt_start(attempt, parent);
}

/* ---- The compiles. ---- */

static const struct test_compile *present_compile(const struct self_test *test)
{
    return &test->script->compiles[test->index];
}

/* Advances `test->index` to a compile that applies to this trial and this compiler, and writes its
 * request. Returns false at the end of the script. */
static bool put_next_request(struct self_test *test, struct writer *writer)
{
    struct test_setting setting = {&test->keyed.request, toolchain_test_option(test->toolchain),
                                   test->script->trials[test->trial]};
    for (; test->index < test->script->compile_count; test->index++)
        if (test->script->put_request(writer, test->index, &setting))
            return true;
    return false;
}

/* Frees `writer`. */
static struct packet *packet_of(struct writer *writer)
{
    struct error error;
    struct buffer bytes = {0};
    frame_end(writer, &error);
    writer_flatten(writer, &bytes);
    writer_free(writer);
    return packet_parse(bytes, &error);
}

static void drop_snapshots(const struct self_test *test)
{
    for (struct snapshot *snapshot = snapshots_next(NULL), *next; snapshot; snapshot = next) {
        next = snapshots_next(snapshot);
        if (digest_equal(&snapshot->point.family, &test->family))
            snapshot_drop(snapshot);
    }
}

static void on_compile_ended(struct attempt *attempt, struct packet *last,
                             const struct error *error);
static void end_trial(struct self_test *test, bool passed);

/* Starts the next compile of the trial, or ends the trial as passed. */
static void go_on(struct self_test *test)
{
    struct parent *parent = parent_of(test);
    struct writer writer = {0};
    if (!parent) {
        drop_snapshots(test);
        end(test);
        return;
    }
    if (!put_next_request(test, &writer)) {
        end_trial(test, true);
        return;
    }
    struct packet *packet = test->attempt.packet = packet_of(&writer);
    struct request request;
    struct error error;
    if (!packet || !request_get(&request, &packet->frame, &error)) {
        end(test);
        return;
    }
    const struct test_compile *compile = present_compile(test);
    if (compile->starts_afresh) {
        drop_snapshots(test);
        moment unique = moment_next();
        test->family = digest_of((struct span){(char *)&unique, sizeof unique});
    }
    if (compile->demand != MUST_EQUAL)
        test->outline = outline_for_test(&request, &test->family);
    test->attempt = (struct attempt){packet,
                                     test->outline,
                                     test->toolchain,
                                     .builds_only = compile->demand == MUST_BUILD,
                                     .may_run_beside = true,
                                     .test_trust = test->script->trials[test->trial],
                                     .time_limit = COMPILE_TIME_LIMIT,
                                     .ended = on_compile_ended};
    attempt_start(&test->attempt, parent);
}

static bool is_sound(const struct self_test *test, struct span bytes)
{
    struct cached_result *cached = cached_result_copy(bytes, 0);
    bool sound = cached && cached->result.verdict == VERDICT_OK && !cached->result.withheld &&
                 (cached->result.log.size || !test->script->must_warn);
    release(cached);
    return sound;
}

/* Judges the worker's last frame for the present compile. Returns what is wrong, or NULL. */
static const char *judge(struct self_test *test, struct packet *last)
{
    enum test_demand demand = present_compile(test)->demand;
    wire_value body = last->frame.body;
    bool is_declined = span_is(last->frame.type, "declined");
    bool is_built = is_declined && get_uint(get_field(body, "obstacle")) == OBSTACLE_NONE;
    if (demand == MUST_BUILD && !is_built)
        return "it makes no snapshot";
    if (demand == MUST_DECLINE && !is_declined)
        return "it does not show what it has met";
    if (demand == MUST_BUILD || demand == MUST_DECLINE)
        return NULL;
    if (is_declined)
        return "a compile was not resumed";
    struct span result = get_bytes(get_field(body, "result"));
    if (!is_sound(test, result))
        return "its kernel does not compile as it should";
    if (demand == MUST_COMPILE) {
        release(test->resumed);
        test->resumed = retain(last);
        for (size_t i = 0; i < test->attempt.step_count; i++)
            XARRAY_PUSH(&test->steps, test->attempt.steps[i]);
        return NULL;
    }
    test->has_differed =
        !span_equal(result, get_bytes(get_field(test->resumed->frame.body, "result")));
    if (test->has_differed)
        return "a resumed compile differs from a plain one";
    return NULL;
}

static void end_trial(struct self_test *test, bool passed)
{
    drop_snapshots(test);
    if (passed)
        test->passed |= test->script->trials[test->trial];
    /* There is nothing more to learn once all features have passed, or cuts alone have failed. */
    bool is_last = test->passed == TRUST_ALL || (test->trial > 0 && !test->passed) ||
                   test->trial + 1 == test->script->trial_count;
    test->trial++;
    test->index = 0;
    if (!is_last)
        go_on(test);
    else if (test->missed->has_steps)
        conclude_steps(test);
    else
        conclude_library(test);
}

/* A process may be killed from outside, and a disk may be full. Neither is the compiler's fault. */
static bool has_had_bad_luck(const struct self_test *test, const struct packet *last)
{
    const struct test_compile *compile = present_compile(test);
    bool needs_snapshot = !compile->starts_afresh && compile->demand != MUST_EQUAL;
    return !last || (needs_snapshot && test->attempt.resumed_at <= 0) ||
           get_uint(get_field(last->frame.body, "obstacle")) == OBSTACLE_STALE;
}

static void log_fault(const struct self_test *test, const char *fault, const struct packet *last)
{
    struct span why = span_of("");
    if (last)
        why = get_bytes(get_field(last->frame.body, "why"));
    const char *separator = why.size ? "; " : "";
    log_line("%s fails step %zu of trial %zu of the self-test of snapshots: %s%s%.*s",
             test->keyed.compiler_title, test->index + 1, test->trial + 1, fault, separator,
             SPAN_ARG(why));
}

static void on_compile_ended(struct attempt *attempt, struct packet *last,
                             const struct error *error)
{
    struct self_test *test = CONTAINER_OF(attempt, struct self_test, attempt);
    bool is_unlucky = has_had_bad_luck(test, last);
    const char *fault = "it has no snapshot";
    if (!is_unlucky)
        fault = judge(test, last);
    else if (error)
        fault = error->text;
    forget_compile(test);
    if (!fault) {
        test->index++;
        go_on(test);
        return;
    }
    if (parent_of(test))
        log_fault(test, fault, last);
    if (!is_unlucky) {
        end_trial(test, false);
        return;
    }
    drop_snapshots(test);
    note_inconclusive(test, 1);
    end(test);
}

static const struct test_script *script_for(const struct compiler *compiler)
{
    if (compiler->id == COMPILER_NVCC)
        return &nvcc_test_script;
    if (compiler->id == COMPILER_HIPCC)
        return &hipcc_test_script;
    return &library_test_script;
}

void self_test_consider(struct toolchain *toolchain, const struct digest *subject,
                        const struct keyed_request *keyed, struct outline *outline, bool may_start)
{
    const struct parent *parent = toolchain_parent(toolchain, &keyed->toolchain);
    if (!outline || !parent || !toolchain_can_snapshot(toolchain) || trust_of(subject))
        return;
    struct self_test *test = LIST_FIRST(&tests);
    while (test && !digest_equal(&test->keyed.toolchain, &keyed->toolchain))
        test = LIST_NEXT(test, link);
    /* Two toolchains may have one identity, and then the first toolchain's test serves both. */
    if (test && test->toolchain != toolchain)
        return;
    if (!test && !may_start)
        return;
    /* The steps on trial are those of the request that started the test. */
    if (test && outline->has_steps)
        return;
    bool is_new = !test;
    if (is_new) {
        test = NEW(struct self_test);
        test->toolchain = retain(toolchain);
        test->subject = *subject;
        test->script = script_for(keyed->request.toolchain.compiler);
        LIST_INSERT_HEAD(&tests, test, link);
    }
    retain(keyed->packet);
    retain(outline);
    release(test->keyed.packet);
    release(test->missed);
    test->keyed = *keyed;
    test->missed = outline;
    if (is_new)
        go_on(test);
}

size_t self_tests_running(void)
{
    size_t count = 0;
    for (const struct self_test *test = LIST_FIRST(&tests); test; test = LIST_NEXT(test, link))
        count++;
    return count;
}
