#include "server/worker/snapshot/staged.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/files.h"
#include "common/process.h"
#include "server/base/alloc.h"
#include "server/snapshot/prefix/cuts.h"
#include "server/worker/memory/guard.h"
#include "server/worker/memory/heap.h"
#include "server/worker/memory/pages.h"
#include "server/worker/snapshot/fitness.h"
#include "server/worker/snapshot/inherited_trace.h"
#include "server/worker/snapshot/late_macros.h"
#include "server/worker/snapshot/late_name.h"
#include "server/worker/snapshot/ops.h"
#include "server/worker/snapshot/report.h"
#include "server/worker/snapshot/review.h"
#include "server/worker/snapshot/savings.h"
#include "server/worker/trace/hooks/file_overlay.h"
#include "server/worker/trace/hooks/files.h"

/* The state is static because a resumed job returns through the stack frames of the job that
 * left the snapshot. A local variable of those frames would still describe the earlier job. */
static struct {
    const struct backend *backend;
    const struct snapshot_ops *ops;
    void (*leave_snapshot)(int control);
    /* The request that the compiler began with. Its `cwd` is the directory that the compiler
     * believes it is in. */
    struct request stand_in;
    struct compile_plan plan; /* for `stand_in`; the back end reads the plan again at the end */

    /* The job that this process is now doing. staged_adopt() replaces these fields. */
    struct request request;
    struct stage_orders orders;
    struct defines defines; /* the macros that can be given late */
    struct span text;       /* the source without those macros; cuts are places in this text */
    struct cut_search search;
    bool is_resumed;

    /* What the compiler has been given so far. */
    struct cut cut;   /* the source has been written up to this cut */
    char *edge;       /* where the text after `cut` belongs; NULL until the source is found */
    size_t room;      /* the bytes of the compiler's copy that are left after `edge` */
    bool has_stopped; /* the compiler has reached an edge at least once */
    bool is_complete; /* the last piece has been written */
} staged;

/* Declines the job if it runs in another directory than the compiler began in, and a file below
 * either directory could make a difference. */
static void check_directory(void)
{
    if (!span_equal(staged.request.cwd, staged.stand_in.cwd) &&
        !trace_move(staged.stand_in.cwd, staged.request.cwd))
        report_obstacle(OBSTACLE_STALE, 0, NULL, "the working directory matters");
}

/* ---- Writing the next piece. ---- */

/* Advances `staged.search` to the next cut at which the daemon wants a stop. Returns false if
 * there is no such cut. */
static bool find_next_stop(void)
{
    int64_t last = orders_last_cut(&staged.orders);
    if (last <= staged.cut.line)
        return false;
    while (staged.search.cut.line < last && cuts_next(&staged.search)) {
        int line = staged.search.cut.line;
        if (line > staged.cut.line && orders_stop_after(&staged.orders, line))
            return true;
    }
    return false;
}

static void on_edge(const char *address);
static void on_file_call(const char *path);

/* Makes the compiler stop at `edge`, and deducts the space before `edge` from the room that is
 * left. */
static void guard_edge(char *edge)
{
    size_t used = FIRST_PADDING_LIMIT;
    if (staged.edge)
        used = (size_t)(edge - staged.edge);
    assert(used <= staged.room);
    staged.room -= used;
    staged.edge = edge;
    if (!guard_set(edge, on_edge))
        report_unfit("the source cannot be guarded");
}

/* Returns whether the compiler must have the real name before it reads the text up to `next`. */
static bool is_name_due_before(const struct cut *next)
{
    return staged.orders.name_deadline < next->line ||
           (next->after_code && staged.request.toolchain.compiler->declarations_keep_name);
}

/* Writes at the edge the directives that must precede the text up to `next`: the name and the
 * macros that are due, and a #line that puts the numbering right again. Returns the end of the
 * directives. */
static char *write_directives(const struct cut *next)
{
    char *end = staged.edge;
    if (name_is_waiting() && is_name_due_before(next))
        end = name_give(end);
    end = macros_write(end, next->line);
    if (end != staged.edge && staged.ops->add_tripwire)
        end = staged.ops->add_tripwire(end);
    if (end != staged.edge || staged.ops->begin_text)
        end += sprintf(end, "#line %d\n", staged.cut.line + 1 + staged.cut.renumbering);
    if (staged.ops->begin_text)
        staged.ops->begin_text(end);
    return end;
}

/* Writes the source up to the next stop and guards a new edge there. If there is no further
 * stop, writes all the rest of the source. */
static void write_next_piece(void)
{
    struct cut next = {INT_MAX, .offset = staged.text.size};
    bool stops = find_next_stop();
    if (stops)
        next = staged.search.cut;
    else if (staged.orders.only_builds)
        report_obstacle(OBSTACLE_NONE, staged.cut.line, NULL, NULL);
    assert(next.offset >= staged.cut.offset);
    char *end = macros_copy_text(write_directives(&next), staged.text, &staged.cut, &next);
    if (stops) {
        staged.cut = next;
        guard_edge(staged.ops->pad(end));
        return;
    }
    if (!staged.ops->finish(end, &staged.request, &staged.stand_in))
        report_unfit("its name expressions or the rest of its source cannot come late");
    staged.is_complete = true;
}

/* ---- A stop. ---- */

/* Declines the job unless the compiler, which has faulted at `address`, is in the state that a
 * plain compile would be in at this cut. */
static void check_stop(const char *address)
{
    if (!heap_is_whole())
        report_unfit("the compiler's heap is full");
    if (address != staged.edge || (staged.ops->on_stop && !staged.ops->on_stop()))
        report_obstacle(OBSTACLE_CUT, staged.cut.line, NULL, "the compiler reads ahead");
    name_check_unused(staged.cut.line);
    macros_check_unseen(staged.cut.line);
    check_directory();
    staged.has_stopped = true;
}

/* Returns the bytes of memory that this process does not share with its parent. */
static uint64_t private_memory(void)
{
    uint64_t written = pages_own_size();
    if (written > heap_own_extent().size)
        return written;
    return heap_own_extent().size;
}

/* Reports the stop to the daemon, and leaves a snapshot if the daemon wants one. May return in a
 * later job, which that snapshot has forked. */
static void offer_snapshot(void)
{
    struct cut_report report = {staged.cut.line, .is_named = !name_is_waiting(),
                                .waiting = macros_waiting()};
    bool is_last_cut = orders_last_cut(&staged.orders) == staged.cut.line;
    report.is_offered = (savings_justify_snapshot(is_last_cut) || staged.orders.is_eager) &&
                        trace_is_stable() && process_has_single_thread("self");
    if (report.is_offered) {
        report.size = private_memory();
        report.is_local = trace_has_found_in(staged.request.cwd);
    }
    int control = report_cut(&report);
    if (control < 0)
        return;
    savings_note_snapshot();
    staged.leave_snapshot(control);
}

/* Runs in the SIGSEGV handler when the compiler touches the guarded page. The work here is the
 * worker's and not the compiler's, so the compiler's heap and the file hooks are switched off
 * for the duration. */
static void on_edge(const char *address)
{
    savings_stop_clock();
    bool used_heap = heap_use(false);
    bool showed_overlay = file_overlay_show(false);
    trace_pause(true);
    files_observe(NULL);
    check_stop(address);
    offer_snapshot();
    write_next_piece();
    files_observe(on_file_call);
    trace_pause(false);
    file_overlay_show(showed_overlay);
    heap_use(used_heap);
    savings_start_clock();
}

/* Runs before each file call of the compiler. Sets the first guard once the compiler asks for
 * its built-in header. */
static void on_file_call(const char *path)
{
    bool used_heap = heap_use(false);
    struct span base = path_base(span_of(path));
    if (span_is(base, REREAD_MARK))
        report_unfit("the source includes itself");
    name_observe(path);
    if (!staged.edge && span_is(base, staged.ops->first_header)) {
        char *edge = staged.ops->find_source(staged.stand_in.source.size);
        if (edge)
            guard_edge(edge);
    }
    if (base.size && span_is(base, staged.ops->last_header))
        files_observe(NULL);
    heap_use(used_heap);
}

/* ---- Beginning and ending. ---- */

static size_t total_size(struct spans list, size_t overhead_per_item)
{
    size_t size = 0;
    for (size_t i = 0; i < list.count; i++)
        size += list.items[i].size + overhead_per_item;
    return size;
}

/* Returns an upper bound on the bytes needed to write the rest of the request: the source, a
 * #define for each option, the name expressions, and the padding and directives of each stop. */
static size_t room_needed(void)
{
    enum { FOR_OPTION = 16, FOR_EXPRESSION = 256, FOR_DIRECTIVES = 2 * PATH_MAX };
    const struct request *request = &staged.request;
    size_t stops = get_count(staged.orders.cuts) + 2;
    return request->source.size - staged.cut.offset + total_size(request->options, FOR_OPTION) +
           2 * total_size(request->name_expressions, FOR_EXPRESSION) +
           stops * (3 * (size_t)getpagesize()) + FOR_DIRECTIVES;
}

static void take_request(const struct compile_plan *plan, struct stage_orders orders)
{
    staged.request = *plan->request;
    staged.plan = (struct compile_plan){&staged.stand_in, plan->temporary, .is_stand_in = true};
    staged.orders = orders;
    defines_find(&staged.defines, &staged.request);
    defines_add_leading(&staged.defines, &staged.request);
    staged.text = source_without(staged.request.source, &staged.defines, &(struct buffer){0});
    staged.search = cuts_begin(staged.text);
}

/* Builds the request that the compiler begins with. Its source has room for any later request of
 * the same size class, and is a whole number of pages long. */
static void make_stand_in(void)
{
    struct request *stand_in = &staged.stand_in;
    *stand_in = staged.request;
    stand_in->options =
        macros_begin(staged.ops, &staged.request, &staged.defines, staged.orders.macro_deadlines);
    stand_in->name = name_begin(staged.backend, &staged.request, staged.orders.name_deadline >= 0);

    size_t size = 2 * source_class(stand_in->source.size) + room_needed() + FIRST_PADDING_LIMIT;
    size += -size % HEAP_LARGE_BLOCK; /* rounds up to a multiple */
    staged.room = size;
    stand_in->source = (struct span){memset(xcalloc(size, 1), ' ', size), size};

    stand_in->name_expressions.count = 0;
    if (staged.orders.reserves_expressions)
        staged.ops->reserve_expressions(stand_in);
}

void staged_adopt(const struct compile_plan *plan, struct stage_orders orders)
{
    assert(staged.has_stopped && !staged.is_complete);
    struct span text_so_far = {staged.text.data, staged.cut.offset};
    const char *unfitness = why_unfit_for_stages(plan->request);
    if (unfitness)
        report_unfit(unfitness);
    bool fits = request_can_resume(plan->request) && starts_alike(&staged.request, plan->request);
    take_request(plan, orders);
    if (!fits || !span_starts(staged.text, text_so_far))
        report_unfit("it does not fit the snapshot");
    check_directory();
    staged.is_resumed = true;
    savings_note_resumed();
    if (room_needed() > staged.room)
        report_unfit("it is too long for the snapshot");
    name_adopt(&staged.request);
    macros_adopt(&staged.defines, orders.macro_deadlines, staged.cut.line);
}

/* Turns the stand-in's result into the real request's result, or declines the job. */
static void conclude(struct result *result)
{
    if (span_contains(result->log, REREAD_MARK))
        report_unfit("the compiler read the source again");
    if (!staged.has_stopped)
        report_unfit("the compiler never came to the source");
    /* A fatal error in the source may end the compile before the last piece. That is fine, because
     * the error would have ended a plain compile at the same place. */
    if (macros_waiting()->count || (!staged.is_complete && result->verdict != VERDICT_SOURCE))
        report_unfit("the compile ended early");
    if (staged.is_resumed &&
        (trace_so_far()->mentions & MENTIONS_TIME || trace_request_may_use_date(&staged.request)))
        report_unfit("a header mentions the date or time");
    name_conclude(result);
    check_directory();
    if (staged.ops->lower_names && !staged.ops->lower_names(&staged.request, result))
        report_unfit("its name expressions cannot be looked up");
    review_result(staged.ops, &staged.request, &staged.stand_in,
                  staged.text.size - staged.cut.offset, result);
}

bool staged_compile(const struct backend *backend, const struct compile_plan *plan,
                    struct stage_orders orders, void (*leave_snapshot)(int control),
                    struct result *result, struct error *error)
{
    const struct snapshot_ops *ops = snapshot_ops_for(plan->request->toolchain.compiler);
    if (!orders.is_staged || !ops || !plan->temporary || !heap_is_whole() ||
        !request_can_resume(plan->request) || why_unfit_for_stages(plan->request))
        return backend->compile(plan, result, error);
    staged.backend = backend;
    staged.ops = ops;
    staged.leave_snapshot = leave_snapshot;
    take_request(plan, orders);
    trace_pause(true);
    make_stand_in();
    trace_set_staged(true);
    trace_pause(false);
    files_observe(on_file_call);
    savings_start_clock();
    if (!backend->compile(&staged.plan, result, error))
        report_unfit(error->text);
    /* This may now be a later job, for which `plan` and `orders` are out of date. */
    files_observe(NULL);
    files_substitute(NULL, (struct span){0});
    trace_pause(true);
    conclude(result);
    trace_pause(false);
    return true;
}
