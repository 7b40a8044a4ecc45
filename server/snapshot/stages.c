#include "server/snapshot/stages.h"

#include <sys/param.h>

#include "server/cache/watch.h"
#include "server/snapshot/guesses.h"
#include "server/snapshot/trust.h"

/* After this many snapshots have been left from one snapshot and never used, compiles that resume
 * from it stop guessing which of their text others will share. */
enum { UNUSED_CHILD_LIMIT = 4 };

static int learnt_deadline(const struct outline *outline, enum obstacle obstacle, struct span macro)
{
    return family_deadline(&outline->whole.family, obstacle, macro, outline->whole.prefix);
}

static void set_deadlines(struct stages *stages)
{
    const struct outline *outline = stages->outline;
    stages->name_deadline = -1;
    if (stages->trust & TRUST_LATE_NAME && !outline->has_steps) {
        int learnt = learnt_deadline(outline, OBSTACLE_NAME, span_of(""));
        stages->name_deadline = MIN(outline->name_deadline, learnt);
    }
    for (size_t i = 0; i < outline->whole.defined.count; i++) {
        stages->macro_deadlines[i] = -1;
        if (stages->trust & TRUST_LATE_MACROS) {
            int learnt =
                learnt_deadline(outline, OBSTACLE_MACRO, outline->whole.defined.items[i].name);
            stages->macro_deadlines[i] = MIN(outline->macro_deadlines[i], learnt);
        }
    }
}

/* Whether the name and the macros that `point` has not been given can wait until that point. */
static bool can_wait_for(const struct stages *stages, const struct compile_point *point)
{
    const struct defines *defines = &stages->outline->whole.defined;
    for (size_t i = 0; i < defines->count; i++)
        if (defines->items[i].line <= point->line && stages->macro_deadlines[i] < point->line &&
            !defines_named(&point->defined, defines->items[i].name))
            return false;
    return point->name.data || stages->name_deadline >= point->line;
}

bool stages_can_resume(const struct stages *stages, const struct compile_point *point)
{
    struct compile_point whole = stages->outline->whole;
    whole.parent = stages->parent;
    whole.features = stages->trust;
    return point_serves(point, &whole) && can_wait_for(stages, point);
}

/* A deeper snapshot ranks higher. At one depth, a snapshot from the request's own directory is the
 * likelier to have read the same headers. */
static int64_t rank_of(const struct stages *stages, const struct snapshot *snapshot)
{
    int64_t rank = 2 * (int64_t)snapshot->point.line;
    if (span_equal(snapshot->point.cwd, stages->outline->whole.cwd))
        rank++;
    return rank;
}

static struct snapshot *find_deepest(const struct stages *stages, int last_line)
{
    struct snapshot *best = NULL;
    for (struct snapshot *snapshot = NULL; (snapshot = snapshots_next(snapshot));)
        if (digest_equal(&snapshot->point.family, &stages->outline->whole.family) &&
            snapshot->point.line <= last_line &&
            (!best || rank_of(stages, snapshot) >= rank_of(stages, best)) &&
            stages_can_resume(stages, &snapshot->point))
            best = snapshot;
    return best;
}

/* A compile with steps leaves a snapshot after its last include, unless a snapshot is there
 * already. While such guesses come to nothing, as in a build of many different files, only the
 * includes count that the family's last request had too. */
static void choose_single_cut(struct stages *stages, int last_line)
{
    const struct outline *outline = stages->outline;
    for (size_t i = 0; i < outline->cut_count; i++) {
        const struct cut *cut = &outline->cuts[i];
        bool is_guess =
            !outline->is_test && (outline->similarity.is_first || cut->offset > outline->shared);
        if ((cut->after_include || i == 0) && cut->line > stages_first_line(stages) &&
            cut->line <= last_line && (!is_guess || guesses_are_allowed())) {
            stages->first_cut = i;
            stages->end_cut = i + 1;
            stages->is_guess = is_guess;
        }
    }
    if (stages->end_cut)
        stages->from = NULL;
}

bool stages_plan(struct stages *stages, const struct outline *outline, uint64_t parent,
                 unsigned trust)
{
    if (!outline || !(trust & TRUST_CUTS) || family_is_hopeless(&outline->whole.family) ||
        (outline->has_expressions && !(trust & TRUST_LATE_EXPRESSIONS)))
        return false;
    int last_line = learnt_deadline(outline, OBSTACLE_CUT, span_of(""));
    *stages = (struct stages){outline, parent, .trust = trust};
    set_deadlines(stages);
    const struct snapshot *from = stages->from = find_deepest(stages, last_line);
    if (outline->has_steps) {
        choose_single_cut(stages, last_line);
        return true;
    }
    for (size_t i = 0; i < outline->cut_count; i++) {
        const struct cut *cut = &outline->cuts[i];
        /* Where guesses have come to nothing, stop only within text that is known to be shared. */
        bool is_futile = from && from->unused_children[cut->after_include] >= UNUSED_CHILD_LIMIT &&
                         cut->offset > outline->shared;
        if (from && cut->line <= from->point.line)
            stages->first_cut++;
        if (cut->line <= last_line && !is_futile)
            stages->end_cut = i + 1;
    }
    return last_line >= 0;
}

int stages_first_line(const struct stages *stages)
{
    if (!stages->from)
        return -1;
    return stages->from->point.line;
}

/* The last line until which the worker is told to withhold the macro at `index`, or -1. */
static int macro_order(const struct stages *stages, size_t index)
{
    if (!stages->outline->macro_waits[index])
        return -1;
    return stages->macro_deadlines[index];
}

void stages_put(struct writer *writer, const struct stages *stages, bool builds_only)
{
    const struct outline *outline = stages->outline;
    size_t outer = map_begin(writer);
    put_array(put_key(writer, "cuts"), MAX(stages->end_cut, stages->first_cut) - stages->first_cut);
    for (size_t i = stages->first_cut; i < stages->end_cut; i++)
        put_int(writer, outline->cuts[i].line);
    put_int(put_key(writer, "name"), stages->name_deadline);
    size_t inner = map_begin(put_key(writer, "macros"));
    for (size_t i = 0; i < outline->whole.defined.count; i++)
        put_int(put_named(writer, outline->whole.defined.items[i].name), macro_order(stages, i));
    map_end(writer, inner);
    put_bool(put_key(writer, "expressions"), stages->trust & TRUST_LATE_EXPRESSIONS);
    put_bool(put_key(writer, "eager"), outline->is_test);
    put_bool(put_key(writer, "build"), builds_only);
    /* A write through a mapping can leave timestamps as they were, but raises an event. */
    put_bool(put_key(writer, "rehash"), stages->from && !watch_quiet_since(stages->from->checked));
    if (outline->has_steps) {
        trust_put_passed(put_key(writer, "trusted"));
        put_bool(put_key(writer, "beside"), stages->may_run_beside);
        put_uint(put_key(writer, "room"), stages->room);
    }
    map_end(writer, outer);
}

struct compile_point stages_point(const struct stages *stages, const struct cut *cut)
{
    const struct compile_point *whole = &stages->outline->whole;
    struct compile_point point = {whole->family,
                                  stages->parent,
                                  {whole->prefix.data, cut->offset},
                                  .line = cut->line,
                                  .features = stages->trust & TRUST_ALL,
                                  .cwd = whole->cwd,
                                  .is_local = true};
    if (stages->name_deadline < cut->line)
        point.name = whole->name;
    for (size_t i = 0; i < whole->defined.count; i++)
        if (whole->defined.items[i].line <= cut->line && macro_order(stages, i) < cut->line)
            point.defined.items[point.defined.count++] = whole->defined.items[i];
    return point;
}
