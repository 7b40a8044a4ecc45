#include "client/cli/report/compare_nodes.h"

/* What one node did with one kernel. */
struct node_history {
    bool had_usual_entry;
    bool had_other_entry;
    bool compiled;
};

static int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int by_kernel_entry_and_node(const void *left, const void *right)
{
    const struct event *a = left;
    const struct event *b = right;
    if (a->kernel != b->kernel)
        return compare_numbers(a->kernel, b->kernel);
    if (a->entry != b->entry)
        return compare_numbers(a->entry, b->entry);
    return compare_numbers(a->node, b->node);
}

/* Returns the entry that the most nodes had, or 0 if no event has an entry. In a tie, the entry of
 * the first node wins. `events` belong to one kernel, and are sorted by entry and node. */
static uint64_t usual_entry(const struct event *events, size_t count)
{
    const struct event *best = NULL;
    size_t most = 0;
    for (size_t start = 0, end; start < count; start = end) {
        size_t nodes = 1;
        for (end = start + 1; end < count && events[end].entry == events[start].entry; end++)
            if (events[end].node != events[end - 1].node)
                nodes++;
        if (events[start].entry &&
            (!best || nodes > most || (nodes == most && events[start].node < best->node))) {
            best = &events[start];
            most = nodes;
        }
    }
    if (!best)
        return 0;
    return best->entry;
}

/* Compares the nodes that asked for one kernel, given that kernel's sorted `events`. `histories` is
 * scratch space with an item for each node, and is all zeros before and after the call. */
static void compare_for_kernel(struct job_report *report, const struct event *events, size_t count,
                               struct node_history *histories)
{
    struct kernel *kernel = &report->kernels.items[events->kernel];
    uint64_t usual = usual_entry(events, count);
    for (const struct event *event = events; event < events + count; event++) {
        struct node_history *history = &histories[event->node];
        if (event->entry && event->entry == usual)
            history->had_usual_entry = true;
        else if (event->entry)
            history->had_other_entry = true;
        if (event->outcome == OUTCOME_MISS || event->outcome == OUTCOME_BYPASS ||
            event->was_compiled_ahead)
            history->compiled = true;
    }
    for (const struct event *event = events; event < events + count; event++) {
        struct node *node = &report->nodes.items[event->node];
        struct node_history *history = &histories[event->node];
        if (history->compiled)
            json_array_append(kernel->compiled_on, node->name);
        if (history->had_other_entry && !history->had_usual_entry) {
            json_array_append(kernel->differed_on, node->name);
            node->differing_kernels++;
        }
        *history = (struct node_history){0}; /* so that the node is listed only once */
    }
}

bool compare_nodes(struct job_report *report, struct error *error)
{
    size_t count = report->events.count;
    if (!count)
        return true;
    struct event *events = calloc(count, sizeof *events);
    struct node_history *histories = calloc(report->nodes.count, sizeof *histories);
    if (!events || !histories) {
        free(events);
        free(histories);
        return error_set(error, ERROR_SERVICE, "out of memory");
    }
    memcpy(events, report->events.items, count * sizeof *events);
    qsort(events, count, sizeof *events, by_kernel_entry_and_node);
    for (size_t start = 0, end; start < count; start = end) {
        for (end = start; end < count && events[end].kernel == events[start].kernel;)
            end++;
        compare_for_kernel(report, events + start, end - start, histories);
    }
    free(events);
    free(histories);
    return true;
}
