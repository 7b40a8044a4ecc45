#include "server/worker/snapshot/late_macros.h"

#include <stdio.h>

#include "server/worker/snapshot/report.h"

#define FOREACH_DEFINE(define, defines)                 \
    for (const struct define *define = (defines).items; \
         (define) < (defines).items + (defines).count; (define)++)

static struct {
    const struct snapshot_ops *ops;
    wire_value deadlines;
    struct defines waiting;
    struct defines bound;
    struct defines written; /* those of `bound` that were not options */
} macros;

/* The last line at whose end the daemon will have it wait. */
static int64_t deadline_of(const struct define *define)
{
    wire_value line = get_named(macros.deadlines, define->name);
    return line ? get_int(line) : -1;
}

static void add(struct defines *defines, const struct define *define)
{
    if (defines->count == DEFINE_LIMIT)
        report_unfit("it has too many macros");
    defines->items[defines->count++] = *define;
}

static void check_unmet(const struct defines *defines, int line)
{
    struct defines met = {0};
    FOREACH_DEFINE (define, *defines)
        if (macros.ops->has_seen_identifier(define->name))
            add(&met, define);
    if (met.count)
        report_obstacle(OBSTACLE_MACRO, line, &met, "the text so far names a macro");
}

struct spans macros_begin(const struct snapshot_ops *ops, const struct request *request,
                          wire_value deadlines)
{
    struct defines defines;
    macros.ops = ops;
    macros.deadlines = deadlines;
    defines_find(&defines, request);
    FOREACH_DEFINE (define, defines)
        add(deadline_of(define) >= 0 ? &macros.waiting : &macros.bound, define);
    return options_without(request, &macros.waiting);
}

/* Those that were waiting when the snapshot was taken are known to be unmet. */
void macros_adopt(const struct request *request, wire_value deadlines, int line)
{
    struct defines defines;
    struct defines unchecked = {0};
    const struct defines checked = macros.waiting;
    macros.deadlines = deadlines;
    macros.waiting.count = 0;
    defines_find(&defines, request);
    FOREACH_DEFINE (define, defines) {
        const struct define *bound = defines_named(&macros.bound, define->name);
        if (bound && !span_equal(bound->value, define->value))
            report_unfit("the snapshot has another value for a macro");
        if (!bound)
            add(&macros.waiting, define);
        if (!bound && !defines_named(&checked, define->name))
            add(&unchecked, define);
    }
    if (macros.waiting.count + macros.bound.count != defines.count)
        report_unfit("the snapshot has another macro");
    check_unmet(&unchecked, line);
}

const struct defines *macros_waiting(void)
{
    return &macros.waiting;
}

void macros_check_unmet(int line)
{
    check_unmet(&macros.waiting, line);
}

char *macros_write(char *end, int next_stop)
{
    const struct defines waiting = macros.waiting;
    macros.waiting.count = 0;
    FOREACH_DEFINE (define, waiting) {
        if (deadline_of(define) >= next_stop) {
            add(&macros.waiting, define);
            continue;
        }
        end += sprintf(end, "#define %.*s %.*s\n", SPAN_ARG(define->name), SPAN_ARG(define->value));
        add(&macros.bound, define);
        add(&macros.written, define);
    }
    return end;
}

/* It would say where the macro was defined. */
void macros_check_log(struct span log)
{
    struct defines named = {0};
    if (!span_contains(log, "macro"))
        return;
    FOREACH_DEFINE (define, macros.written)
        if (span_contains(log, xstring(define->name)))
            add(&named, define);
    if (named.count)
        report_obstacle(OBSTACLE_MACRO, 0, &named, "the log names a macro");
}
