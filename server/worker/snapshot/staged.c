#include "server/worker/snapshot/staged.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/files.h"
#include "server/base/alloc.h"
#include "server/snapshot/prefix/cuts.h"
#include "server/worker/memory/heap.h"
#include "server/worker/memory/pages.h"
#include "server/worker/snapshot/fitness.h"
#include "server/worker/snapshot/guard.h"
#include "server/worker/snapshot/inherited_trace.h"
#include "server/worker/snapshot/late_macros.h"
#include "server/worker/snapshot/late_name.h"
#include "server/worker/snapshot/ops.h"
#include "server/worker/snapshot/report.h"
#include "server/worker/trace/hooks/file_overlay.h"
#include "server/worker/trace/hooks/files.h"

/* A snapshot must save this much over the last one, and this share of all that went before. */
#define LEAST_SAVING (3 * MILLISECOND)
enum { LEAST_SHARE = 50 };

static struct {
    const struct backend *backend;
    const struct snapshot_ops *ops;
    void (*leave)(int control);
    struct request stand_in;  /* its working directory is the one that the compiler knows */
    struct compile_plan plan; /* of the stand-in, which the back end reads again at the end */

    /* Those of the job that this process now is. */
    struct request request;
    wire_value orders;
    struct cut_search search;
    bool is_resumed;

    /* What the compiler has been given. */
    struct cut cut;
    char *edge; /* where the text from `cut` on belongs; NULL before the source is found */
    size_t room;
    bool has_stopped; /* at the first cut, at least */
    bool is_complete;

    /* CPU time. The stops do not count. */
    int64_t spent;       /* until the latest */
    int64_t stopped;     /* this process's clock, when that began */
    int64_t went_on;     /* and when it ended */
    int64_t at_snapshot; /* `spent`, at the last */
    int64_t inherited;   /* `spent`, at the one that this process was forked from */
} staged;

static void check_directory(void)
{
    if (!span_equal(staged.request.cwd, staged.stand_in.cwd) &&
        !trace_move(staged.stand_in.cwd, staged.request.cwd))
        report_obstacle(OBSTACLE_STALE, 0, NULL, "the working directory matters");
}

/* ---- From cut to cut. ---- */

static bool is_wanted(int line)
{
    wire_value lines = get_field(staged.orders, "cuts");
    for (size_t i = 0; i < get_count(lines); i++)
        if (get_int(get_item(lines, i)) == line)
            return true;
    return false;
}

static int64_t last_cut(void)
{
    wire_value lines = get_field(staged.orders, "cuts");
    return get_int(get_item(lines, get_count(lines) - 1));
}

static bool find_next_stop(void)
{
    int64_t last = last_cut();
    while (last > staged.cut.line && staged.search.cut.line < last && cuts_next(&staged.search))
        if (staged.search.cut.line > staged.cut.line && is_wanted(staged.search.cut.line))
            return true;
    return false;
}

static void on_edge(const char *address);
static void on_file_call(const char *path);

static void guard_edge(char *edge)
{
    staged.room -= staged.edge ? (size_t)(edge - staged.edge) : FIRST_PADDING_LIMIT;
    staged.edge = edge;
    if (!guard_set(edge, on_edge))
        report_unfit("the source cannot be guarded");
}

static bool is_name_due_before(const struct cut *next)
{
    return get_int(get_field(staged.orders, "name")) < next->line ||
           (next->after_code && staged.request.toolchain.compiler->declarations_keep_name);
}

static void write_next_piece(void)
{
    bool stops = find_next_stop();
    struct cut next =
        stops ? staged.search.cut : (struct cut){INT_MAX, .offset = staged.request.source.size};
    char *end = staged.edge;
    if (!stops && get_bool(get_field(staged.orders, "build")))
        report_obstacle(OBSTACLE_NONE, staged.cut.line, NULL, NULL);
    if (name_is_waiting() && is_name_due_before(&next))
        end = name_give(end);
    end = macros_write(end, next.line);
    if (end != staged.edge && staged.ops->add_tripwire)
        end = staged.ops->add_tripwire(end);
    if (end != staged.edge || staged.ops->begin_text)
        end += sprintf(end, "#line %d\n", staged.cut.line + 1);
    if (staged.ops->begin_text)
        staged.ops->begin_text(end);
    end = mempcpy(end, staged.request.source.data + staged.cut.offset,
                  next.offset - staged.cut.offset);
    if (stops) {
        staged.cut = next;
        guard_edge(staged.ops->pad(end));
        return;
    }
    if (!staged.ops->finish(end, &staged.request, &staged.stand_in))
        report_unfit("its name expressions or the rest of its source cannot come late");
    staged.is_complete = true;
}

static bool is_alone(void)
{
    struct stat threads;
    return stat("/proc/self/task", &threads) == 0 && threads.st_nlink == 3;
}

static void check_stop(const char *address)
{
    const struct snapshot_ops *ops = staged.ops;
    if (!heap_is_whole())
        report_unfit("the compiler's heap is full");
    if (address != staged.edge || (ops->on_stop && !ops->on_stop()))
        report_obstacle(OBSTACLE_CUT, staged.cut.line, NULL, "the compiler reads ahead");
    name_check_unused(staged.cut.line);
    macros_check_unmet(staged.cut.line);
    check_directory();
    staged.has_stopped = true;
}

/* One at the last cut also spares its jobs the stop, which takes long in a large heap. */
static bool saves_enough(void)
{
    int64_t saving = staged.spent - staged.at_snapshot;
    if (last_cut() == staged.cut.line)
        return saving + clock_cpu() - staged.stopped >= LEAST_SAVING;
    return saving >= LEAST_SAVING && saving >= staged.spent / LEAST_SHARE;
}

static void offer_snapshot(void)
{
    struct cut_report report = {staged.cut.line, .is_named = !name_is_waiting(),
                                .waiting = macros_waiting()};
    report.is_offered = (saves_enough() || get_bool(get_field(staged.orders, "eager"))) &&
                        trace_is_stable() && is_alone();
    if (report.is_offered) {
        uint64_t written = pages_own_size();
        report.is_local = trace_has_found_in(staged.request.cwd);
        report.size = written > heap_own_extent().size ? written : heap_own_extent().size;
    }
    int control = report_cut(&report);
    if (control < 0)
        return;
    staged.at_snapshot = staged.spent;
    staged.leave(control);
}

static void on_edge(const char *address)
{
    staged.stopped = clock_cpu();
    staged.spent += staged.stopped - staged.went_on;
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
    staged.went_on = clock_cpu();
}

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

static size_t total_size(struct spans list, size_t for_each)
{
    size_t size = 0;
    for (size_t i = 0; i < list.count; i++)
        size += list.items[i].size + for_each;
    return size;
}

/* More than it can take to write the rest of the request. */
static size_t room_needed(void)
{
    enum { FOR_OPTION = 16, FOR_EXPRESSION = 256, FOR_DIRECTIVES = 2 * PATH_MAX };
    const struct request *request = &staged.request;
    size_t stops = get_count(get_field(staged.orders, "cuts")) + 2;
    return request->source.size - staged.cut.offset + total_size(request->options, FOR_OPTION) +
           2 * total_size(request->name_expressions, FOR_EXPRESSION) +
           stops * (3 * (size_t)getpagesize()) + FOR_DIRECTIVES;
}

static void take_request(const struct compile_plan *plan, wire_value orders)
{
    staged.request = *plan->request;
    staged.plan = (struct compile_plan){&staged.stand_in, plan->temporary, .is_stand_in = true};
    staged.orders = orders;
    staged.search = cuts_begin(staged.request.source);
}

static void make_stand_in(void)
{
    struct request *stand_in = &staged.stand_in;
    *stand_in = staged.request;
    stand_in->options =
        macros_begin(staged.ops, &staged.request, get_field(staged.orders, "macros"));
    stand_in->name =
        name_begin(staged.backend, &staged.request, get_int(get_field(staged.orders, "name")) >= 0);

    size_t size = 2 * source_class(stand_in->source.size) + room_needed() + FIRST_PADDING_LIMIT;
    staged.room = size += -size % HEAP_LARGE_BLOCK;
    stand_in->source = (struct span){memset(xcalloc(size, 1), ' ', size), size};

    stand_in->name_expressions.count = 0;
    if (get_bool(get_field(staged.orders, "expressions")))
        staged.ops->reserve_expressions(stand_in);
}

void staged_adopt(const struct compile_plan *plan, wire_value orders)
{
    const struct request *request = plan->request;
    if (!is_fit_for_stages(request) || !starts_alike(&staged.request, request, staged.cut.offset))
        report_unfit("it does not fit the snapshot");
    take_request(plan, orders);
    check_directory();
    staged.is_resumed = true;
    staged.inherited = staged.spent;
    if (room_needed() > staged.room)
        report_unfit("it is too long for the snapshot");
    name_adopt(&staged.request);
    macros_adopt(request, get_field(orders, "macros"), staged.cut.line);
}

static bool has_placeholder(const struct result *result)
{
    bool found = span_contains(result->log, PLACEHOLDER);
    for (size_t i = 0; i < OUTPUT_COUNT; i++)
        found |= span_contains(result->outputs[i], PLACEHOLDER);
    for (size_t i = 0; i < result->lowered.count; i++)
        found |= span_contains(result->lowered.items[i], PLACEHOLDER);
    return found;
}

/* Clang puts the end of a file before its last line ending, which may be two characters long. */
static bool may_end_in_added_line(void)
{
    return staged.ops->begin_text && staged.request.source.size - staged.cut.offset < 2;
}

/* Clang numbers the lines of a buffer that it makes of the -D and -U options, in their order. */
static void check_log(struct span log)
{
    if (log.size && may_end_in_added_line())
        report_unfit("the log may point at the end of the source");
    macros_check_log(log);
    if (span_contains(log, "<command line>") &&
        !spans_equal(staged.stand_in.options, staged.request.options))
        report_unfit("the log numbers the options");
    for (const char *const *text = staged.ops->doubtful_in_log; text && *text; text++)
        if (span_contains(log, *text))
            report_unfit(xformat("the log has \"%s\" in it", *text));
}

/* A fatal error ends a compile before its last piece, as it would have a plain one. */
static void review(struct result *result)
{
    if (span_contains(result->log, REREAD_MARK))
        report_unfit("the compiler read the source again");
    if (!staged.has_stopped)
        report_unfit("the compiler never came to the source");
    if (macros_waiting()->count || (!staged.is_complete && result->verdict != VERDICT_SOURCE))
        report_unfit("the compile ended early");
    unsigned mentions = trace_so_far()->mentions | request_mentions(&staged.request);
    if (staged.is_resumed && mentions & MENTIONS_TIME)
        report_unfit("a header mentions the date or time");
    name_conclude(result);
    check_directory();
    if (staged.ops->lower_names && !staged.ops->lower_names(&staged.request, result))
        report_unfit("its name expressions cannot be looked up");
    if (staged.ops->strip_padding)
        result->log = staged.ops->strip_padding(result->log);
    if (has_placeholder(result))
        report_obstacle(OBSTACLE_NAME, 0, NULL, "the answer has a placeholder in it");
    check_log(result->log);
}

bool staged_compile(const struct backend *backend, const struct compile_plan *plan,
                    wire_value orders, void (*leave)(int control), struct result *result,
                    struct error *error)
{
    const struct snapshot_ops *ops = snapshot_ops_for(plan->request->toolchain.compiler);
    if (!ops || !plan->temporary || !heap_is_whole() || !is_fit_for_stages(plan->request))
        return backend->compile(plan, result, error);
    staged.backend = backend;
    staged.ops = ops;
    staged.leave = leave;
    take_request(plan, orders);
    trace_pause(true);
    make_stand_in();
    trace_set_staged(true);
    trace_pause(false);
    files_observe(on_file_call);
    staged.went_on = clock_cpu();
    if (!backend->compile(&staged.plan, result, error))
        report_unfit(error->text);
    files_observe(NULL);
    files_substitute(NULL, (struct span){0});
    trace_pause(true);
    review(result);
    trace_pause(false);
    return true;
}

int64_t staged_inherited_time(void)
{
    return staged.inherited;
}
