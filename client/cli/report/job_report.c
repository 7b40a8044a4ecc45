#include "client/cli/report/job_report.h"

#include <inttypes.h>
#include <stdlib.h>

#include "client/cli/command.h"
#include "client/cli/print.h"
#include "client/cli/report/log_reader.h"
#include "common/hash.h"
#include "protocol/kernel_names.h"

/* A report that is being read. Each JSON object maps a key to an index in one of the arrays. */
struct report_builder {
    struct job_report *report;
    json_t *kernel_indexes;
    json_t *node_indexes;
    json_t *process_indexes;
};

/* Returns the index that `indexes` has for `key`. A new key gets the next unused index. */
static uint32_t index_of(json_t *indexes, struct span key)
{
    char name[17];
    snprintf(name, sizeof name, "%" PRIx64, hash_bytes(HASH_SEED, key));
    const json_t *known = json_object_get(indexes, name);
    if (known)
        return (uint32_t)json_integer_value(known);
    size_t index = json_object_size(indexes);
    if (json_object_set_new(indexes, name, json_integer((json_int_t)index)) != 0)
        exit(complain(EXIT_SERVICE, "out of memory"));
    return (uint32_t)index;
}

/* Takes the kernel's names from `request`, unless the kernel has names that are as good. Names that
 * the daemon found in compiled code are better than names that a client found in the source. */
static void name_kernel(struct kernel *kernel, wire_value request)
{
    bool named_by_code = log_text(request, "entry").size;
    if (kernel->name && (kernel->named_by_code || !named_by_code))
        return;
    struct span entry_names = log_text(request, "kernels");
    struct span name = log_text(request, "name");
    if (!name.size)
        name = entry_names;
    if (!name.size)
        name = span_of(UNNAMED);
    json_decref(kernel->name);
    json_decref(kernel->entry_names);
    kernel->name = json_of_text(name);
    kernel->entry_names = json_of_text(entry_names);
    kernel->named_by_code = named_by_code;
}

static void count_reason(struct kernel *kernel, struct span text)
{
    if (!text.size)
        return;
    json_t *reason = json_of_text(text);
    const char *key = json_string_value(reason);
    json_int_t before = json_integer_value(json_object_get(kernel->reasons, key));
    json_object_set_new(kernel->reasons, key, json_integer(before + 1));
    json_decref(reason);
}

/* Returns a new JSON string such as "rank 3, pid 1234". */
static json_t *label_process(wire_value request)
{
    struct buffer label = {0};
    struct span rank = log_text(request, "rank");
    if (rank.size)
        buffer_printf(&label, "rank %.*s, ", SPAN_ARG(rank));
    buffer_printf(&label, "pid %" PRIu64, get_uint(get_field(request, "pid")));
    json_t *json = json_of_text(buffer_span(&label));
    buffer_free(&label);
    return json;
}

/* Returns the value for an event's `entry`. An id of all zeros means that there was no entry. */
static uint64_t hash_entry(struct span id)
{
    static const char no_entry[2 * 32];
    if (!id.size || span_equal(id, (struct span){no_entry, sizeof no_entry}))
        return 0;
    return hash_bytes(HASH_SEED, id) | 1;
}

/* Appends `event` to the report, and also the event's kernel, node and process if they are new. */
static void append_event(struct job_report *report, const struct event *event, wire_value request)
{
    ARRAY_PUSH(&report->events, *event);
    if (event->kernel == report->kernels.count)
        ARRAY_PUSH(&report->kernels, (struct kernel){.reasons = json_object(),
                                                     .compiled_on = json_array(),
                                                     .differed_on = json_array()});
    if (event->node == report->nodes.count)
        ARRAY_PUSH(&report->nodes, (struct node){.name = json_of_text(log_text(request, "node"))});
    if (event->process == report->processes.count)
        ARRAY_PUSH(&report->processes, (struct process){.label = label_process(request)});
    if (report->events.failed || report->kernels.failed || report->nodes.failed ||
        report->processes.failed || report->compiles_ahead.failed)
        exit(complain(EXIT_SERVICE, "out of memory"));
}

/* Adds the compiles ahead that `request` tells of, and notes in `event` whether it used one. */
static void add_compiles_ahead(struct job_report *report, struct event *event, wire_value request)
{
    struct document ahead;
    log_ahead(request, &ahead);
    event->was_compiled_ahead = get_field_uint(&ahead.root, "used") > 0;
    wire_value compiles = get_field(&ahead.root, "compiles");
    for (size_t i = 0; i < get_count(compiles); i++) {
        wire_value compile = get_item(compiles, i);
        struct span name = log_text(compile, "name");
        if (!name.size)
            name = span_of(UNNAMED);
        ARRAY_PUSH(&report->compiles_ahead,
                   (struct compile_ahead){
                       json_of_text(name), event->node, hash_entry(log_text(compile, "entry")),
                       log_began(compile), .took = log_duration(compile, "took_ns")});
    }
    document_free(&ahead);
}

static int by_node_and_start(const void *left, const void *right)
{
    const struct compile_ahead *a = left;
    const struct compile_ahead *b = right;
    if (a->node != b->node)
        return (a->node > b->node) - (a->node < b->node);
    return (a->began > b->began) - (a->began < b->began);
}

/* Sorts the compiles ahead, and marks those whose entries a request has had. */
static void conclude_compiles_ahead(struct job_report *report)
{
    if (!report->compiles_ahead.count)
        return;
    json_t *entries = json_object();
    ARRAY_FOREACH (const struct event, event, &report->events)
        if (event->entry)
            index_of(entries, (struct span){(const char *)&event->entry, sizeof event->entry});
    size_t used_count = json_object_size(entries);
    ARRAY_FOREACH (struct compile_ahead, compile, &report->compiles_ahead)
        compile->was_used = index_of(entries, (struct span){(const char *)&compile->entry,
                                                            sizeof compile->entry}) < used_count;
    json_decref(entries);
    qsort(report->compiles_ahead.items, report->compiles_ahead.count, sizeof(struct compile_ahead),
          by_node_and_start);
}

static void add_frame(const char *file, const struct frame *frame, void *context)
{
    if (!span_is(frame->type, "request"))
        return;
    struct report_builder *builder = context;
    struct job_report *report = builder->report;
    wire_value request = frame->body;
    struct event event = {
        .kernel = index_of(builder->kernel_indexes, log_text(request, "id")),
        .node = index_of(builder->node_indexes, log_text(request, "node")),
        .process = index_of(builder->process_indexes, span_of(file)),
        .outcome = outcome_parse(log_text(request, "cache")),
        .entry = hash_entry(log_text(request, "entry")),
        .began = log_began(request),
        .waited = log_duration(request, "waited_ns"),
        .saved = log_duration(request, "compile_ns"),
        .spared = log_duration(request, "spared_ns"),
        .failed = get_bool(get_field(request, "failed")),
    };
    add_compiles_ahead(report, &event, request);
    append_event(report, &event, request);

    struct kernel *kernel = &report->kernels.items[event.kernel];
    name_kernel(kernel, request);
    count_reason(kernel, log_text(request, "reason"));
    add_time(&report->processes.items[event.process].waited, event.waited);
    figures_add(&report->figures, event.outcome, request);
    figures_add(&kernel->figures, event.outcome, request);
    figures_add(&report->nodes.items[event.node].figures, event.outcome, request);
}

bool job_report_read(struct job_report *report, const char *directory, struct error *error)
{
    *report = (struct job_report){0};
    struct report_builder builder = {report, json_object(), json_object(), json_object()};
    bool ok = logs_read(directory, add_frame, &builder, &report->damaged_files, error);
    json_decref(builder.kernel_indexes);
    json_decref(builder.node_indexes);
    json_decref(builder.process_indexes);
    conclude_compiles_ahead(report);
    return ok;
}

void job_report_free(struct job_report *report)
{
    ARRAY_FOREACH (struct kernel, kernel, &report->kernels) {
        json_t *const parts[] = {kernel->name, kernel->entry_names, kernel->reasons,
                                 kernel->compiled_on, kernel->differed_on};
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            json_decref(parts[i]);
    }
    ARRAY_FOREACH (struct node, node, &report->nodes)
        json_decref(node->name);
    ARRAY_FOREACH (struct process, process, &report->processes)
        json_decref(process->label);
    ARRAY_FOREACH (struct compile_ahead, compile, &report->compiles_ahead)
        json_decref(compile->name);
    ARRAY_FREE(&report->compiles_ahead);
    ARRAY_FREE(&report->events);
    ARRAY_FREE(&report->kernels);
    ARRAY_FREE(&report->nodes);
    ARRAY_FREE(&report->processes);
}
