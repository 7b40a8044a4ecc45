#include "server/worker/snapshot/late_macros.h"

#include <stdio.h>

#include "server/worker/snapshot/report.h"

#define FOREACH_DEFINE(define, defines)                 \
    for (const struct define *define = (defines).items; \
         (define) < (defines).items + (defines).count; (define)++)

static struct {
    const struct snapshot_ops *ops;
    wire_value deadlines;
    struct defines ahead;   /* leading #defines whose lines have not been reached */
    struct defines waiting; /* withheld from the compiler */
    struct defines given;   /* as an option or as a #define */
    struct defines written; /* the part of `given` that was written as a #define at a cut */
} macros;

/* Returns the last line after which the compiler may stop without the macro, or -1 if the daemon
 * does not want the macro deferred. */
static int64_t deadline_of(const struct define *define)
{
    wire_value line = get_named(macros.deadlines, define->name);
    if (!line)
        return -1;
    return get_int(line);
}

static void add_define(struct defines *defines, const struct define *define)
{
    if (defines->count == DEFINE_LIMIT)
        report_unfit("it has too many macros");
    defines->items[defines->count++] = *define;
}

static void check_unseen(const struct defines *defines, int line)
{
    struct defines seen = {0};
    FOREACH_DEFINE (define, *defines)
        if (macros.ops->has_seen_identifier(define->name))
            add_define(&seen, define);
    if (seen.count)
        report_obstacle(OBSTACLE_MACRO, line, &seen, "the text so far names a macro");
}

struct spans macros_begin(const struct snapshot_ops *ops, const struct request *request,
                          const struct defines *defines, wire_value deadlines)
{
    macros.ops = ops;
    macros.deadlines = deadlines;
    FOREACH_DEFINE (define, *defines) {
        if (define->line)
            add_define(&macros.ahead, define);
        else if (deadline_of(define) >= 0)
            add_define(&macros.waiting, define);
        else
            add_define(&macros.given, define);
    }
    return options_without(request, &macros.waiting);
}

/* The macros that were waiting when the snapshot was taken were checked then. Only the other macros
 * need has_seen_identifier(), which may search the compiler's whole heap. */
void macros_adopt(const struct defines *defines, wire_value deadlines, int line)
{
    struct defines unchecked = {0};
    const struct defines checked = macros.waiting;
    macros.deadlines = deadlines;
    macros.ahead.count = macros.waiting.count = 0;
    FOREACH_DEFINE (define, *defines) {
        if (define->line > line) {
            add_define(&macros.ahead, define);
            continue;
        }
        const struct define *given = defines_named(&macros.given, define->name);
        if (given) {
            if (!defines_agree(given, define))
                report_unfit("the snapshot has another value for a macro");
            continue;
        }
        add_define(&macros.waiting, define);
        if (!defines_named(&checked, define->name))
            add_define(&unchecked, define);
    }
    if (macros.ahead.count + macros.waiting.count + macros.given.count != defines->count)
        report_unfit("the snapshot has another macro");
    check_unseen(&unchecked, line);
}

const struct defines *macros_waiting(void)
{
    return &macros.waiting;
}

void macros_check_unseen(int line)
{
    check_unseen(&macros.waiting, line);
}

char *macros_write(char *end, int next_stop)
{
    const struct defines waiting = macros.waiting;
    macros.waiting.count = 0;
    FOREACH_DEFINE (define, waiting) {
        if (deadline_of(define) >= next_stop) {
            add_define(&macros.waiting, define);
            continue;
        }
        end += sprintf(end, DEFINE_KEYWORD "%.*s %.*s\n", SPAN_ARG(define->name),
                       SPAN_ARG(define->value));
        add_define(&macros.given, define);
        add_define(&macros.written, define);
    }
    return end;
}

char *macros_copy_text(char *end, struct span text, const struct cut *from, const struct cut *to)
{
    const struct defines ahead = macros.ahead;
    size_t copied = from->offset;
    macros.ahead.count = 0;
    FOREACH_DEFINE (define, ahead) {
        if (define->line > to->line) {
            add_define(&macros.ahead, define);
        } else if (deadline_of(define) >= to->line) {
            add_define(&macros.waiting, define);
        } else {
            end = mempcpy(end, text.data + copied, define->offset - copied);
            copied = define->offset;
            end += sprintf(end, DEFINE_KEYWORD "%.*s%.*s", SPAN_ARG(define->name),
                           SPAN_ARG(define->value));
            add_define(&macros.given, define);
        }
    }
    return mempcpy(end, text.data + copied, to->offset - copied);
}

void macros_check_log(struct span log)
{
    struct defines named = {0};
    if (!span_contains(log, "macro") && !span_contains(log, DEFINE_KEYWORD))
        return;
    FOREACH_DEFINE (define, macros.written)
        if (span_contains(log, xstring(define->name)))
            add_define(&named, define);
    if (named.count)
        /* at line 0, so that these macros are never deferred again */
        report_obstacle(OBSTACLE_MACRO, 0, &named, "the log names a macro");
}
