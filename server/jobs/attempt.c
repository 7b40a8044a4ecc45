#include "server/jobs/attempt.h"

#include <stdlib.h>

#include "server/base/log.h"
#include "server/cache/counters.h"
#include "server/snapshot/trust.h"

enum { STAGED_TRY_LIMIT = 4 };

static LIST_HEAD(, attempt) running;
static void (*on_progress)(void);

void attempts_open(void (*progressed)(void))
{
    on_progress = progressed;
}

static void count(const struct attempt *attempt, enum counter counter)
{
    counter_add(counter, !attempt->test_trust);
}

static unsigned trust_earned(const struct attempt *attempt)
{
    const struct digest *compiler = toolchain_identity(attempt->toolchain);
    return toolchain_parent(attempt->toolchain, compiler) == attempt->parent ? trust_of(compiler)
                                                                             : 0;
}

static unsigned trust_now(const struct attempt *attempt)
{
    if (attempt->test_trust)
        return attempt->test_trust;
    unsigned earned = trust_earned(attempt);
    return !earned && attempt->presumes ? TRUST_ALL : earned;
}

static bool has_presumed_too_much(const struct attempt *attempt, unsigned trust)
{
    return attempt->was_staged && attempt->stages.trust & TRUST_ALL & ~trust;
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

static struct span lines_of(struct span source, int count)
{
    struct span rest = source;
    while (count-- > 0)
        span_cut(&rest, '\n');
    return (struct span){source.data, source.size - rest.size};
}

/* ---- Cuts. ---- */

static bool is_listed(wire_value names, struct span name)
{
    for (size_t i = 0; i < get_count(names); i++)
        if (span_equal(get_bytes(get_item(names, i)), name))
            return true;
    return false;
}

static struct progress_point point_of(const struct attempt *attempt, wire_value cut)
{
    const struct progress_point *whole = &attempt->outline->whole;
    struct progress_point point = {whole->family,
                                   attempt->stages.parent,
                                   lines_of(whole->prefix, attempt->reached),
                                   .line = attempt->reached,
                                   .tricks = attempt->stages.trust & TRUST_ALL,
                                   .cwd = whole->cwd,
                                   .is_local = get_bool(get_field(cut, "local"))};
    for (size_t i = 0; i < attempt->outline->cut_count; i++)
        if (attempt->outline->cuts[i].line == point.line)
            point.after_include = attempt->outline->cuts[i].after_include;
    if (get_bool(get_field(cut, "named")))
        point.name = whole->name;
    for (size_t i = 0; i < whole->bound.count; i++)
        if (!is_listed(get_field(cut, "waiting"), whole->bound.items[i].name))
            point.bound.items[point.bound.count++] = whole->bound.items[i];
    return point;
}

static int on_cut(void *owner, wire_value cut)
{
    struct attempt *attempt = owner;
    int socket = -1;
    attempt->reached = (int)get_int(get_field(cut, "line"));
    on_progress();
    if (!get_bool(get_field(cut, "offered")) || !attempt->was_staged ||
        !parent_is_serving(attempt->parent) || has_presumed_too_much(attempt, trust_now(attempt)))
        return socket;
    struct progress_point point = point_of(attempt, cut);
    struct snapshot *snapshot = snapshot_add(
        &point, attempt->latest, get_uint(get_field(cut, "size")), attempt->test_trust, &socket);
    if (snapshot) {
        snapshot->checked = attempt->began;
        snapshot->lineage = retain(attempt->lineage);
        set_latest(attempt, snapshot);
        count(attempt, COUNTER_SNAPSHOT_BUILDS);
    }
    return socket;
}

/* ---- Ending, or trying again. ---- */

static void try(struct attempt *attempt);

static void end(struct attempt *attempt, struct packet *last, const struct error *error)
{
    LIST_REMOVE(attempt, link);
    set_latest(attempt, NULL);
    release(attempt->stages.from);
    release(attempt->parent);
    if (attempt->builds_only)
        drop_lineage(attempt); /* it has no result to add */
    on_progress();
    attempt->ended(attempt, last, error);
}

static void learn(struct attempt *attempt, wire_value declined)
{
    const struct progress_point *whole = &attempt->outline->whole;
    enum obstacle obstacle = (enum obstacle)get_uint(get_field(declined, "obstacle"));
    int line = (int)get_int(get_field(declined, "line"));
    struct span prefix = lines_of(whole->prefix, line);
    wire_value macros = get_field(declined, "macros");
    if (obstacle == OBSTACLE_STALE && attempt->stages.from) {
        struct snapshot *from = attempt->stages.from;
        from->point.is_local = true;
        if (span_equal(from->point.cwd, whole->cwd))
            snapshot_drop(from);
        return;
    }
    log_line("%.*s: no snapshot at line %d, since %.*s", SPAN_ARG(whole->name), line,
             SPAN_ARG(get_bytes(get_field(declined, "why"))));
    count(attempt, COUNTER_SNAPSHOT_REDONE);
    family_count(&whole->family, false);
    if (obstacle == OBSTACLE_NAME || obstacle == OBSTACLE_CUT)
        family_learn(&whole->family, obstacle, span_of(""), prefix, line);
    else if (obstacle != OBSTACLE_MACRO)
        attempt->must_be_plain = true;
    for (size_t i = 0; i < get_count(macros); i++)
        family_learn(&whole->family, obstacle, get_bytes(get_item(macros, i)), prefix, line);
}

static void take_answer(struct attempt *attempt, wire_value done)
{
    struct snapshot *from = attempt->stages.from;
    family_count(&attempt->outline->whole.family, true);
    if (from) {
        count(attempt, COUNTER_SNAPSHOT_USES);
        from->checked = attempt->began > from->checked ? attempt->began : from->checked;
    }
    if (attempt->latest)
        snapshot_grow(attempt->latest, get_uint(get_field(done, "spare_size")));
}

static void on_ended(void *owner, struct packet *last, const struct error *error)
{
    static const struct error retired = {ERROR_WORKER_LOST, "the worker has been replaced"};
    struct attempt *attempt = owner;
    bool is_declined = last && span_is(last->frame.type, "declined");
    bool lost_snapshot = error && error->kind == ERROR_DISCONNECTED && attempt->stages.from;
    bool is_built =
        is_declined && get_uint(get_field(last->frame.body, "obstacle")) == OBSTACLE_NONE;
    bool is_void = last && !is_declined && !attempt->test_trust &&
                   has_presumed_too_much(attempt, trust_earned(attempt));
    attempt->presumes = false;
    if (lost_snapshot)
        snapshot_kill(attempt->stages.from);
    else if (is_declined && !is_built && !attempt->test_trust)
        learn(attempt, last->frame.body);
    else if (last && !is_declined && !is_void && attempt->was_staged)
        take_answer(attempt, last->frame.body);

    if ((!is_declined && !lost_snapshot && !is_void) || attempt->builds_only || attempt->test_trust)
        end(attempt, last, error);
    else if (parent_is_serving(attempt->parent))
        try(attempt);
    else
        end(attempt, NULL, &retired);
}

static void on_resized(void *owner, uint64_t size)
{
    struct attempt *attempt = owner;
    attempt->memory = size;
    if (size > attempt->peak_memory)
        attempt->peak_memory = size;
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

static void try(struct attempt *attempt)
{
    static const struct child_callbacks callbacks = {on_cut, on_ended, on_resized};
    struct stages *stages = &attempt->stages;
    release(stages->from);
    attempt->was_staged =
        !attempt->must_be_plain && attempt->tries++ < STAGED_TRY_LIMIT &&
        stages_plan(stages, attempt->outline, parent_serial(attempt->parent), trust_now(attempt));
    /* A second guess at the same headers would only be thrown away too. */
    if (attempt->was_staged && stages->from && attempt->presumes && !trust_earned(attempt))
        attempt->was_staged = false;
    if (!attempt->was_staged)
        *stages = (struct stages){0};
    choose_lineage(attempt);
    set_latest(attempt, retain(stages->from));
    if (stages->from)
        snapshot_use(stages->from);
    attempt->reached = attempt->resumed_at = stages->from ? stages->from->point.line : -1;
    attempt->began = moment_next();
    on_progress();

    struct writer writer = {0};
    frame_begin(&writer, "job", 0);
    put_loan(put_key(&writer, "request"), xspan(&attempt->packet->bytes));
    put_bool(put_key(&writer, "checks"), attempt->checks);
    if (attempt->was_staged)
        stages_put(put_key(&writer, "stages"), stages, attempt->builds_only);
    attempt->child = parent_fork(attempt->parent, stages->from ? stages->from->control : NULL,
                                 &writer, attempt->packet, &callbacks, attempt);
    if (attempt->time_limit)
        worker_child_limit(attempt->child, attempt->time_limit);
}

void attempt_start(struct attempt *attempt, struct parent *parent)
{
    static uint64_t serial;
    attempt->serial = ++serial;
    attempt->parent = retain(parent);
    attempt->stages = (struct stages){0};
    attempt->tries = 0;
    attempt->must_be_plain = false;
    LIST_INSERT_HEAD(&running, attempt, link);
    try(attempt);
}

void attempt_kill(struct attempt *attempt, const struct error *error)
{
    worker_child_kill(attempt->child, error);
}

/* ---- Waiting for one. ---- */

static bool will_help(const struct attempt *attempt, const struct stages *stages, int line)
{
    const struct stages *theirs = &attempt->stages;
    for (size_t i = theirs->first_cut; i < theirs->end_cut; i++) {
        const struct cut *cut = &theirs->outline->cuts[i];
        if (cut->line <= line || cut->line <= attempt->reached ||
            !digest_equal(&theirs->outline->whole.family, &stages->outline->whole.family))
            continue;
        struct progress_point point = stages_point(theirs, cut);
        if (stages_can_resume(stages, &point))
            return true;
    }
    return false;
}

bool attempts_are_worth_waiting_for(const struct stages *stages, struct patience *patience)
{
    int line = stages->from ? stages->from->point.line : -1;
    bool may_choose = !patience->awaited || line > patience->line;
    for (const struct attempt *attempt = LIST_FIRST(&running); attempt;
         attempt = LIST_NEXT(attempt, link))
        if ((may_choose || attempt->serial == patience->awaited) &&
            will_help(attempt, stages, line)) {
            *patience = (struct patience){attempt->serial, line};
            return true;
        }
    return false;
}
