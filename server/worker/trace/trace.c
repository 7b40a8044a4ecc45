#include "server/worker/trace/trace.h"

#include "common/loaded.h"
#include "server/base/alloc.h"
#include "server/worker/trace/destination.h"

static uint64_t library_loads_at_start;

bool trace_request_may_use_date(const struct request *request)
{
    struct trace *trace = record_current();
    if (request_mentions(request) & MENTIONS_TIME)
        return true;
    if (!request->toolchain.compiler->always_reads_clock)
        return false;
    if (!trace->is_date_judged) {
        pasting_add_request(&trace->pasting, request);
        trace->may_paste_date = pasting_makes_date(&trace->pasting);
        trace->is_date_judged = true;
    }
    return trace->may_paste_date;
}

void trace_begin(const char *scratch)
{
    record_clear();
    destinations_begin(scratch);
    library_loads_at_start = loaded_counts().loads;
    trace_pause(false);
}

void trace_inherit(const struct manifest *manifest)
{
    for (size_t i = 0; i < manifest->count; i++)
        record_path(manifest->dependencies[i].path, &manifest->dependencies[i].state)->opened =
            true;
}

/* A file is hashed when the compiler opens it. If the file is still the same now, then the compiler
 * has read the bytes that were hashed. An inherited file was checked when the snapshot was left,
 * and again when this job resumed the snapshot. */
static void check_nothing_changed(void)
{
    if (loaded_counts().loads != library_loads_at_start)
        record_unstored_reason(xformat("the compiler loads a library during the compile"));
    ARRAY_FOREACH (const struct dependency, dependency, &record_current()->dependencies) {
        if (!dependency->state.hashed || dependency->is_inherited)
            continue;
        struct path_state now = path_state_of_path(dependency->path, true, &dependency->state);
        record_compare(dependency, &now);
    }
}

struct trace *trace_end(void)
{
    trace_pause(true);
    check_nothing_changed();
    return record_current();
}

const struct trace *trace_so_far(void)
{
    return record_current();
}

void trace_add(const struct dependency *dependency)
{
    struct dependency *recorded = record_path(dependency->path, &dependency->state);
    if (dependency->opened)
        recorded->opened = true;
    if (dependency->is_code)
        recorded->is_code = true;
}

bool trace_is_stable(void)
{
    const struct trace *trace = record_current();
    return !trace->unstored_reason && !trace->handback_reason;
}

bool trace_settle(void)
{
    check_nothing_changed();
    return trace_is_stable();
}
