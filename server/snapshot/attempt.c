#include "server/snapshot/attempt.h"

#include <stdio.h>
#include <stdlib.h>

#include "server/base/log.h"
#include "server/cache/counters.h"
#include "server/snapshot/guesses.h"
#include "server/snapshot/trust.h"
#include "server/toolchain/worker_child.h"

enum { STAGED_TRY_LIMIT = 4 };

static LIST_HEAD(, attempt) running;
static void (*on_progress)(void);

void attempts_open(void (*progressed)(void))
{
    on_progress = progressed;
}

static void count_unless_test(const struct attempt *attempt, enum counter counter)
{
    if (!attempt->test_trust)
        counter_increment(counter);
}

static bool has_steps(const struct attempt *attempt)
{
    return attempt->outline && attempt->outline->has_steps;
}

/* The features that the attempt's compiler has passed the self-test with; 0 if it is untested. Only
 * the worker knows which steps a compile has, and so the worker passes over those that are
 * untested.
 */
static unsigned trust_earned(const struct attempt *attempt)
{
    const struct digest *compiler = toolchain_identity(attempt->toolchain);
    if (toolchain_parent(attempt->toolchain, compiler) != attempt->parent)
        return 0;
    if (has_steps(attempt) && !(trust_of(compiler) & TRUST_BROKEN))
        return TRUST_ALL;
    return trust_of(compiler);
}

/* The features that the attempt may use now. */
static unsigned trust_now(const struct attempt *attempt)
{
    if (attempt->test_trust)
        return attempt->test_trust;
    unsigned earned = trust_earned(attempt);
    if (!earned && attempt->starts_untested)
        return TRUST_ALL;
    return earned;
}

static bool used_untrusted_feature(const struct attempt *attempt, unsigned trust)
{
    return attempt->was_staged && (attempt->stages.trust & TRUST_ALL & ~trust);
}

static void set_latest(struct attempt *attempt, struct snapshot *snapshot)
{
    retain(snapshot);
    release(attempt->latest);
    attempt->latest = snapshot;
}

static void drop_lineage(struct attempt *attempt)
{
    release(attempt->lineage);
    attempt->lineage = NULL;
}

/* ---- Steps. ---- */

static void on_step(void *owner, wire_value frame)
{
    struct attempt *attempt = owner;
    struct digest code;
    if (!digest_read(&code, get_bytes(get_field(frame, "code"))))
        return;
    struct seen_step *step = attempt->steps;
    while (step < attempt->steps + attempt->step_count && !digest_equal(&step->code, &code))
        step++;
    if (step == attempt->steps + SEEN_STEP_LIMIT)
        return;
    if (step == attempt->steps + attempt->step_count) {
        attempt->step_count++;
        /* The worker goes by the verdicts that it was sent, and the test may have ended since. */
        bool has_just_passed =
            get_bool(get_field(frame, "untrusted")) && trust_of(&code) & TRUST_CUTS;
        *step = (struct seen_step){code, .was_untested = !trust_of(&code) || has_just_passed};
        snprintf(step->program, sizeof step->program, "%.*s",
                 SPAN_ARG(get_bytes(get_field(frame, "program"))));
    }
    if (get_bool(get_field(frame, "resumed")))
        step->resumptions++;
    else
        step->starts++;
    if (step->was_untested)
        on_progress();
}

const struct digest *attempt_untested_step(const struct attempt *attempt)
{
    for (size_t i = 0; i < attempt->step_count; i++)
        if (!trust_of(&attempt->steps[i].code))
            return &attempt->steps[i].code;
    return NULL;
}

/* A snapshot without such a step would stand in the way of a whole snapshot later. */
static bool has_passed_over_step(const struct attempt *attempt)
{
    for (size_t i = 0; i < attempt->step_count; i++)
        if (attempt->steps[i].was_untested && !attempt->test_trust)
            return true;
    return false;
}

size_t attempts_running_beside(void)
{
    size_t count = 0;
    for (const struct attempt *attempt = LIST_FIRST(&running); attempt;
         attempt = LIST_NEXT(attempt, link))
        if (attempt->stages.may_run_beside && !attempt->test_trust)
            count++;
    return count;
}

/* ---- Cuts. ---- */

static bool is_listed(wire_value names, struct span name)
{
    for (size_t i = 0; i < get_count(names); i++)
        if (span_equal(get_bytes(get_item(names, i)), name))
            return true;
    return false;
}

/* Describes where the compile has stopped, from the worker's "cut" frame. */
static struct compile_point point_of(const struct attempt *attempt, wire_value cut)
{
    const struct compile_point *whole = &attempt->outline->whole;
    struct compile_point point = {whole->family,
                                  attempt->stages.parent,
                                  outline_lines(attempt->outline, attempt->reached),
                                  .line = attempt->reached,
                                  .features = attempt->stages.trust & TRUST_ALL,
                                  .cwd = whole->cwd,
                                  .is_local = get_bool(get_field(cut, "local"))};
    for (size_t i = 0; i < attempt->outline->cut_count; i++)
        if (attempt->outline->cuts[i].line == point.line)
            point.after_include = attempt->outline->cuts[i].after_include;
    if (get_bool(get_field(cut, "named")))
        point.name = whole->name;
    for (size_t i = 0; i < whole->defined.count; i++)
        if (whole->defined.items[i].line <= point.line &&
            !is_listed(get_field(cut, "waiting"), whole->defined.items[i].name))
            point.defined.items[point.defined.count++] = whole->defined.items[i];
    return point;
}

static int on_cut(void *owner, wire_value cut)
{
    struct attempt *attempt = owner;
    int socket = -1;
    attempt->reached = (int)get_int(get_field(cut, "line"));
    on_progress();
    if (has_passed_over_step(attempt))
        return socket;
    /* Unless memory was short, the next compile would have no step to keep either. */
    if (has_steps(attempt) && !get_bool(get_field(cut, "offered")) &&
        attempt->stages.room >= snapshots_budget())
        family_learn(&attempt->outline->whole.family, OBSTACLE_CUT, span_of(""),
                     outline_lines(attempt->outline, attempt->reached), attempt->reached);
    if (!get_bool(get_field(cut, "offered")) || !attempt->was_staged ||
        !parent_is_serving(attempt->parent) || used_untrusted_feature(attempt, trust_now(attempt)))
        return socket;
    struct compile_point point = point_of(attempt, cut);
    struct snapshot *snapshot = snapshot_add(
        &point, attempt->latest, get_uint(get_field(cut, "size")), attempt->test_trust, &socket);
    if (snapshot) {
        snapshot->checked = attempt->began;
        snapshot->lineage = retain(attempt->lineage);
        set_latest(attempt, snapshot);
        count_unless_test(attempt, COUNTER_SNAPSHOT_BUILDS);
    }
    return socket;
}

/* ---- Ending, or trying again. ---- */

static void start_try(struct attempt *attempt);

static void end(struct attempt *attempt, struct packet *last, const struct error *error)
{
    LIST_REMOVE(attempt, link);
    set_latest(attempt, NULL);
    release(attempt->stages.from);
    release(attempt->parent);
    if (attempt->builds_only)
        drop_lineage(attempt); /* there is no result to add to the lineage */
    on_progress();
    attempt->ended(attempt, last, error);
}

static void note_why_declined(struct attempt *attempt, wire_value declined, int line)
{
    struct buffer text = {0};
    wire_value macros = get_field(declined, "macros");
    buffer_printf(&text, "%.*s", SPAN_ARG(get_bytes(get_field(declined, "why"))));
    for (size_t i = 0; i < get_count(macros); i++)
        buffer_printf(&text, "%s %.*s", i ? "," : ":", SPAN_ARG(get_bytes(get_item(macros, i))));
    if (line)
        buffer_printf(&text, " (by line %d)", line);
    snprintf(attempt->declined, sizeof attempt->declined, "%s", xspan(&text).data);
    buffer_free(&text);
}

/* A snapshot does not tell whether it was given `macro` late. If so, every compile from there whose
 * log names the macro would be declined. */
static void drop_snapshots_with(const struct digest *family, struct span macro)
{
    for (struct snapshot *snapshot = snapshots_next(NULL), *next; snapshot; snapshot = next) {
        next = snapshots_next(snapshot);
        if (digest_equal(&snapshot->point.family, family) &&
            defines_named(&snapshot->point.defined, macro))
            snapshot_drop(snapshot);
    }
}

/* Remembers why the worker has declined, so that the next try and the request's family avoid the
 * same obstacle. */
static void learn(struct attempt *attempt, wire_value declined)
{
    const struct compile_point *whole = &attempt->outline->whole;
    enum obstacle obstacle = (enum obstacle)get_uint(get_field(declined, "obstacle"));
    int line = (int)get_int(get_field(declined, "line"));
    struct span prefix = outline_lines(attempt->outline, line);
    wire_value macros = get_field(declined, "macros");
    if (obstacle == OBSTACLE_STALE && attempt->stages.from) {
        /* From another directory, the snapshot's relative paths may only lead to other files. */
        struct snapshot *from = attempt->stages.from;
        from->point.is_local = true;
        if (!span_equal(from->point.cwd, whole->cwd))
            return;
        log_line("%.*s: a snapshot is dropped, since %.*s", SPAN_ARG(whole->name),
                 SPAN_ARG(get_bytes(get_field(declined, "why"))));
        snapshot_drop(from);
        return;
    }
    if (obstacle == OBSTACLE_BESIDE) {
        log_line("%.*s: its steps run again in turn, since %.*s", SPAN_ARG(whole->name),
                 SPAN_ARG(get_bytes(get_field(declined, "why"))));
        attempt->may_run_beside = false;
        return;
    }
    log_line("%.*s: no snapshot at line %d, since %.*s", SPAN_ARG(whole->name), line,
             SPAN_ARG(get_bytes(get_field(declined, "why"))));
    note_why_declined(attempt, declined, line);
    count_unless_test(attempt, COUNTER_SNAPSHOT_REDONE);
    family_note_compile(&whole->family, false);
    /* The snapshot's steps have had the macro, although its point says otherwise. */
    if (obstacle == OBSTACLE_MACRO && has_steps(attempt) && attempt->stages.from)
        snapshot_drop(attempt->stages.from);
    if (obstacle == OBSTACLE_NAME || obstacle == OBSTACLE_CUT)
        family_learn(&whole->family, obstacle, span_of(""), prefix, line);
    else if (obstacle != OBSTACLE_MACRO)
        attempt->must_be_plain = true;
    for (size_t i = 0; i < get_count(macros); i++) {
        struct span macro = get_bytes(get_item(macros, i));
        family_learn(&whole->family, obstacle, macro, prefix, line);
        if (!line && !has_steps(attempt))
            drop_snapshots_with(&whole->family, macro);
    }
}

static void count_gain(int64_t spared_time)
{
    if (spared_time <= 0)
        return;
    counter_increment(COUNTER_SNAPSHOT_GAINS);
    counter_add(COUNTER_SNAPSHOT_SPARED_NS, (uint64_t)spared_time);
}

static void take_answer(struct attempt *attempt, wire_value done)
{
    struct snapshot *from = attempt->stages.from;
    family_note_compile(&attempt->outline->whole.family, true);
    if (from) {
        count_unless_test(attempt, COUNTER_SNAPSHOT_USES);
        if (!attempt->test_trust)
            count_gain(get_int(get_field(done, "spared")));
        if (attempt->began > from->checked)
            from->checked = attempt->began;
    }
    if (attempt->latest)
        snapshot_note_compile_end(attempt->latest, get_uint(get_field(done, "spare_size")));
}

/* Takes note of how a try has ended. Returns whether the request still lacks an answer or a final
 * error, so that another try is called for. */
static bool review_try(struct attempt *attempt, const struct packet *last,
                       const struct error *error)
{
    if (!last) {
        bool lost_snapshot = error->kind == ERROR_DISCONNECTED && attempt->stages.from;
        if (lost_snapshot)
            snapshot_kill(attempt->stages.from);
        return lost_snapshot;
    }
    wire_value body = last->frame.body;
    if (span_is(last->frame.type, "declined")) {
        if (!attempt->test_trust && get_uint(get_field(body, "obstacle")) != OBSTACLE_NONE)
            learn(attempt, body);
        return true;
    }
    if (!attempt->test_trust && used_untrusted_feature(attempt, trust_earned(attempt)))
        return true;
    if (attempt->was_staged)
        take_answer(attempt, body);
    return false;
}

static void on_ended(void *owner, struct packet *last, const struct error *error)
{
    static const struct error retired = {ERROR_WORKER_LOST, "the worker has been replaced"};
    struct attempt *attempt = owner;
    attempt->starts_untested = false;
    bool needs_another_try = review_try(attempt, last, error);
    if (!needs_another_try || attempt->builds_only || attempt->test_trust)
        end(attempt, last, error);
    else if (parent_is_serving(attempt->parent))
        start_try(attempt);
    else
        end(attempt, NULL, &retired);
}

static void on_resized(void *owner, uint64_t size)
{
    struct attempt *attempt = owner;
    if (attempt->resized)
        attempt->resized(attempt, size);
    on_progress();
}

static void choose_lineage(struct attempt *attempt)
{
    const struct snapshot *from = attempt->stages.from;
    drop_lineage(attempt);
    if (!attempt->was_staged || attempt->test_trust)
        return;
    if (from && from->lineage)
        attempt->lineage = retain(from->lineage);
    else
        attempt->lineage = lineage_new();
}

/* A snapshot of steps comes only at the end of its compile, so no request waits for it. But neither
 * does a second compile leave the same snapshot. */
static void adjust_steps_plan(struct attempt *attempt)
{
    struct stages *stages = &attempt->stages;
    struct stages planned = *stages;
    stages->first_cut = stages->end_cut = 0; /* so that this attempt is not found as a helper */
    if (planned.end_cut && !attempts_are_worth_waiting_for(&planned, &(struct attempt_wait){0}))
        *stages = planned;
    if (attempt->test_trust)
        stages->room = UINT64_MAX;
    else if (stages->end_cut)
        stages->room = snapshots_room();
    if (stages->end_cut && stages->is_guess)
        guesses_note_guess();
    if (stages->from && !stages->from->uses && !attempt->test_trust)
        guesses_note_success();
    stages->may_run_beside = attempt->may_run_beside;
}

/* Plans the attempt's stages. Returns false if the next try is to be a plain compile. */
static bool plan_stages(struct attempt *attempt)
{
    if (attempt->must_be_plain || attempt->staged_tries == STAGED_TRY_LIMIT)
        return false;
    attempt->staged_tries++;
    if (!stages_plan(&attempt->stages, attempt->outline, parent_serial(attempt->parent),
                     trust_now(attempt)))
        return false;
    if (has_steps(attempt)) {
        adjust_steps_plan(attempt);
        return true;
    }
    /* Another untested compile has left this snapshot. If the self-test fails, a second compile on
     * the same headers would only be thrown away too. */
    return !(attempt->stages.from && attempt->starts_untested && !trust_earned(attempt));
}

static void start_try(struct attempt *attempt)
{
    static const struct child_callbacks callbacks = {on_cut, on_ended, on_resized, on_step};
    struct stages *stages = &attempt->stages;
    release(stages->from);
    attempt->was_staged = plan_stages(attempt);
    if (!attempt->was_staged)
        *stages = (struct stages){0};
    choose_lineage(attempt);
    set_latest(attempt, retain(stages->from));
    const struct stream *snapshot_control = NULL;
    if (stages->from) {
        snapshot_use(stages->from);
        snapshot_control = stages->from->control;
    }
    attempt->reached = attempt->resumed_at = stages_first_line(stages);
    attempt->began = moment_next();
    attempt->step_count = 0;
    on_progress();

    struct writer writer = {0};
    frame_begin(&writer, "job", 0);
    put_loan(put_key(&writer, "request"), xspan(&attempt->packet->bytes));
    put_bool(put_key(&writer, "checks"), attempt->is_spot_check);
    put_bool(put_key(&writer, "tests"), attempt->test_trust);
    if (attempt->was_staged)
        stages_put(put_key(&writer, "stages"), stages, attempt->builds_only);
    attempt->child = worker_child_start(attempt->parent, snapshot_control, &writer, attempt->packet,
                                        &callbacks, attempt);
    if (attempt->time_limit)
        worker_child_limit(attempt->child, attempt->time_limit);
}

void attempt_start(struct attempt *attempt, struct parent *parent)
{
    static uint64_t serial;
    attempt->serial = ++serial;
    attempt->parent = retain(parent);
    attempt->stages = (struct stages){0};
    attempt->staged_tries = 0;
    attempt->must_be_plain = false;
    attempt->declined[0] = '\0';
    LIST_INSERT_HEAD(&running, attempt, link);
    start_try(attempt);
}

void attempt_kill(struct attempt *attempt, const struct error *error)
{
    worker_child_kill(attempt->child, error);
}

/* ---- Waiting for another attempt's snapshot. ---- */

/* Whether `attempt` has yet to stop at a cut past `line` from which `stages` could resume. */
static bool will_help(const struct attempt *attempt, const struct stages *stages, int line)
{
    const struct stages *theirs = &attempt->stages;
    for (size_t i = theirs->first_cut; i < theirs->end_cut; i++) {
        const struct cut *cut = &theirs->outline->cuts[i];
        if (cut->line <= line || cut->line <= attempt->reached ||
            !digest_equal(&theirs->outline->whole.family, &stages->outline->whole.family))
            continue;
        struct compile_point point = stages_point(theirs, cut);
        if (stages_can_resume(stages, &point))
            return true;
    }
    return false;
}

bool attempts_are_worth_waiting_for(const struct stages *stages, struct attempt_wait *wait)
{
    int line = stages_first_line(stages);
    /* A request may choose a new attempt to wait for only if its last wait has paid off. */
    bool may_choose = !wait->attempt || line > wait->line;
    for (const struct attempt *attempt = LIST_FIRST(&running); attempt;
         attempt = LIST_NEXT(attempt, link))
        if ((may_choose || attempt->serial == wait->attempt) && will_help(attempt, stages, line)) {
            *wait = (struct attempt_wait){attempt->serial, line};
            return true;
        }
    return false;
}
