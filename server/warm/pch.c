/* Precompiled headers as a kind of warm state. pch_policy.h decides which to have. The fields of a
 * job, for server/worker/pch.c, are:
 *
 *     directory   of the PCH, or nil for a compile without one
 *     prefix      for a build, how many bytes of the source to precompile
 *     rehash      for a compile, that its headers' timestamps are not to be trusted */
#include <assert.h>
#include <stdlib.h>

#include "server/base/log.h"
#include "server/cache/counters.h"
#include "server/cache/watch.h"
#include "server/warm/pch_policy.h"
#include "server/warm/warm_state.h"

struct pch_match {
    struct warm_match match;
    struct pch_candidates candidates;
};

static const struct pch_candidates *candidates_of(const struct warm_match *match)
{
    return &((const struct pch_match *)match)->candidates;
}

static void free_match(struct refcount *refcount)
{
    free(refcount);
}

static struct warm_match *match_request(const struct keyed_request *keyed, wire_value loaded)
{
    const struct request *request = &keyed->request;
    uint64_t reach = get_uint(get_field(loaded, "pch"));
    if (reach == REACH_NONE || request->links || request->traits & (TRAIT_BYPASS | TRAIT_NO_PCH))
        return NULL;
    struct pch_match *pch = NEW(struct pch_match);
    pch->match = (struct warm_match){{1, free_match}, &pch_kind};
    struct pch_candidates *candidates = &pch->candidates;
    struct hasher base;
    key_begin_warm(&base, keyed);
    candidates->cwd = request->cwd;
    /* Where includes can be precompiled, the built-in header is small beside them. */
    candidates->awaited_from = reach == REACH_INCLUDES;
    candidates->count = prefixes_find(reach == REACH_INCLUDES ? request->source : span_of(""),
                                      &base, candidates->prefixes);
    return &pch->match;
}

static struct warm_plan make_plan(const struct warm_match *match, uint64_t parent)
{
    const struct pch_candidates *candidates = candidates_of(match);
    struct pch_plan plan = pch_plan(candidates, parent);
    return (struct warm_plan){plan.wait, plan.build, plan.level >= candidates->awaited_from};
}

static void begin_job(struct warm_use *use, uint64_t parent, const char *directory,
                      struct writer *fields)
{
    const struct pch_candidates *candidates = candidates_of(use->match);
    struct pch_plan plan = pch_plan(candidates, parent);
    if (use->builds) {
        assert(plan.build);
        use->id = pch_begin(candidates, plan.level, parent, directory);
        put_uint(put_key(fields, "prefix"), candidates->prefixes[plan.level].size);
    } else {
        use->id = plan.use;
        pch_notice(candidates);
        /* A write through a mapping can leave timestamps as they were, but raises an event. */
        put_bool(put_key(fields, "rehash"), !watch_quiet_since(pch_checked(use->id)));
    }
    put_bytes(put_key(fields, "directory"), span_of(pch_path(use->id)));
}

static void end_job(const struct warm_use *use, const struct request *request, wire_value done,
                    const struct error *error)
{
    const struct pch_report report = {
        .began = use->began,
        .fate = (enum warm_fate)get_uint(get_field(done, "warm_fate")),
        .time = get_int(get_field(done, "time")),
        .parse_time = get_int(get_field(done, "parse_time")),
        .size = get_uint(get_field(done, "warm_size")),
    };
    counter_add(COUNTER_PCH_BUILDS, report.fate == WARM_BUILT);
    counter_add(COUNTER_PCH_USES, report.fate == WARM_USED);
    counter_add(COUNTER_PCH_REDONE, report.fate == WARM_REDONE);
    if (use->builds && report.fate != WARM_BUILT) {
        struct span why = done ? get_bytes(get_field(done, "unstored")) : span_of(error->text);
        log_line("no precompiled header for %.*s: %.*s", SPAN_ARG(request_title(request)),
                 SPAN_ARG(why));
    }
    if (use->builds)
        pch_learn_build(use->id, &report);
    else if (done || error->kind == ERROR_WORKER_LOST) /* the PCH may have been the cause */
        pch_learn_compile(candidates_of(use->match), use->id, &report);
}

const struct warm_kind pch_kind = {
    .name = "pch",
    .match = match_request,
    .plan = make_plan,
    .begin = begin_job,
    .end = end_job,
    .open = pch_open,
    .close = pch_close,
    .forget = pch_forget,
    .bytes = pch_bytes,
};
