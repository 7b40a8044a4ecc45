#include "client/cli/report/job.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdlib.h>

#include "client/cli/command.h"
#include "client/cli/print.h"
#include "client/lib/request_log.h"
#include "common/clock.h"
#include "common/files.h"
#include "common/hash.h"

/* Of one request. It keeps sums from overflowing, whatever a damaged file says. */
#define LONGEST_TIME (SECOND * 60 * 60 * 24 * 7)

static void append(struct buffer *list, const void *item, size_t size)
{
    buffer_append(list, item, size);
    if (list->failed)
        exit(complain(EXIT_SERVICE, "out of memory"));
}

/* Returns the place of the item with this key. A new one is a copy of `zeros`. */
static uint32_t find_or_add(struct job_list *list, struct span key, const void *zeros, size_t size)
{
    char name[17];
    snprintf(name, sizeof name, "%" PRIx64, hash_bytes(HASH_SEED, key));
    const json_t *place = json_object_get(list->places, name);
    if (place)
        return (uint32_t)json_integer_value(place);
    append(&list->items, zeros, size);
    json_object_set_new(list->places, name, json_integer((json_int_t)list->count));
    return (uint32_t)list->count++;
}

static struct span text_in(wire_value request, const char *field)
{
    return get_bytes(get_field(request, field));
}

static int64_t time_in(wire_value request, const char *field)
{
    uint64_t time = get_uint(get_field(request, field));
    return time < LONGEST_TIME ? (int64_t)time : LONGEST_TIME;
}

static void add_time(int64_t *sum, int64_t time)
{
    *sum = *sum < INT64_MAX - time ? *sum + time : INT64_MAX;
}

static void count(struct figures *figures, const struct event *event, int64_t compile_time)
{
    figures->requests++;
    figures->counts[event->outcome]++;
    add_time(&figures->waited, event->waited);
    if (event->waited > figures->longest_wait)
        figures->longest_wait = event->waited;
    if (event->outcome == OUTCOME_HIT || event->outcome == OUTCOME_JOINED)
        add_time(&figures->saved, compile_time);
}

static void describe_kernel(struct kernel *kernel, wire_value request)
{
    bool by_code = text_in(request, "entry").size;
    if (!kernel->name) {
        kernel->reasons = json_object();
        kernel->compiled_on = json_array();
        kernel->differed_on = json_array();
    }
    if (!kernel->name || (by_code && !kernel->named_by_code)) {
        struct span entries = text_in(request, "kernels");
        struct span name = text_in(request, "name").size ? text_in(request, "name") : entries;
        json_decref(kernel->name);
        json_decref(kernel->entry_names);
        kernel->name = json_of_text(name.size ? name : span_of(UNNAMED));
        kernel->entry_names = json_of_text(entries);
        kernel->named_by_code = by_code;
    }
    if (!text_in(request, "reason").size)
        return;
    json_t *reason = json_of_text(text_in(request, "reason"));
    json_int_t before =
        json_integer_value(json_object_get(kernel->reasons, json_string_value(reason)));
    json_object_set_new(kernel->reasons, json_string_value(reason), json_integer(before + 1));
    json_decref(reason);
}

static json_t *label_process(wire_value request)
{
    struct buffer label = {0};
    if (text_in(request, "rank").size)
        buffer_printf(&label, "rank %.*s, ", SPAN_ARG(text_in(request, "rank")));
    buffer_printf(&label, "pid %" PRIu64, get_uint(get_field(request, "pid")));
    json_t *json = json_of_text(buffer_span(&label));
    buffer_free(&label);
    return json;
}

static void add_request(struct job *job, const char *file, wire_value request)
{
    static const char no_entry[2 * 32];
    struct span entry = text_in(request, "entry");
    bool has_entry = entry.size && !span_equal(entry, (struct span){no_entry, sizeof no_entry});
    struct event event = {
        find_or_add(&job->kernels, text_in(request, "id"), &(struct kernel){0},
                    sizeof(struct kernel)),
        find_or_add(&job->nodes, text_in(request, "node"), &(struct node){0}, sizeof(struct node)),
        find_or_add(&job->processes, span_of(file), &(struct process){0}, sizeof(struct process)),
        outcome_parse(text_in(request, "cache")),
        has_entry ? hash_bytes(HASH_SEED, entry) | 1 : 0,
        (int64_t)(get_uint(get_field(request, "began_ns")) & INT64_MAX / 2),
        time_in(request, "waited_ns"),
    };
    append(&job->events, &event, sizeof event);

    struct kernel *kernel = &JOB_ITEMS(struct kernel, job->kernels)[event.kernel];
    struct node *node = &JOB_ITEMS(struct node, job->nodes)[event.node];
    struct process *process = &JOB_ITEMS(struct process, job->processes)[event.process];
    describe_kernel(kernel, request);
    if (!node->name)
        node->name = json_of_text(text_in(request, "node"));
    if (!process->label)
        process->label = label_process(request);
    add_time(&process->waited, event.waited);
    struct figures *const figures[] = {&job->figures, &kernel->figures, &node->figures};
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        count(figures[i], &event, time_in(request, "compile_ns"));
}

/* A process that was killed, or is still running, may have written half a frame. */
static void add_file(struct job *job, const char *file, struct span bytes)
{
    struct frame frame;
    struct error error;
    size_t size;
    while (bytes.size && frame_measure(bytes, &size, &error) && size &&
           frame_parse(&frame, (struct span){bytes.data, size}, &error)) {
        if (span_is(frame.type, "request"))
            add_request(job, file, frame.body);
        document_free(&frame.document);
        bytes = span_from(bytes, size);
    }
    job->damaged_files += bytes.size > 0;
}

/* ---- Comparing nodes. ---- */

static int compare(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int by_kernel_entry_and_node(const void *left, const void *right)
{
    const struct event *a = left;
    const struct event *b = right;
    if (a->kernel != b->kernel)
        return compare(a->kernel, b->kernel);
    return a->entry != b->entry ? compare(a->entry, b->entry) : compare(a->node, b->node);
}

/* The one that most nodes had; of several, that of the first node. */
static uint64_t usual_entry(const struct event *events, size_t count)
{
    const struct event *best = NULL;
    size_t most = 0;
    for (size_t start = 0, end; start < count; start = end) {
        size_t nodes = 1;
        for (end = start + 1; end < count && events[end].entry == events[start].entry; end++)
            nodes += events[end].node != events[end - 1].node;
        if (events[start].entry &&
            (!best || nodes > most || (nodes == most && events[start].node < best->node))) {
            best = &events[start];
            most = nodes;
        }
    }
    return best ? best->entry : 0;
}

enum mark { HAD_USUAL = 1 << 0, HAD_OTHER = 1 << 1, COMPILED = 1 << 2 };

/* `events` are those of one kernel. `marks` has a zero for each node, and is left so. */
static void compare_nodes(struct job *job, const struct event *events, size_t count,
                          unsigned char *marks)
{
    struct kernel *kernel = &JOB_ITEMS(struct kernel, job->kernels)[events->kernel];
    uint64_t usual = usual_entry(events, count);
    for (const struct event *event = events; event < events + count; event++) {
        if (event->entry && event->entry == usual)
            marks[event->node] |= HAD_USUAL;
        else if (event->entry)
            marks[event->node] |= HAD_OTHER;
        if (event->outcome == OUTCOME_MISS || event->outcome == OUTCOME_BYPASS)
            marks[event->node] |= COMPILED;
    }
    for (const struct event *event = events; event < events + count; event++) {
        struct node *node = &JOB_ITEMS(struct node, job->nodes)[event->node];
        if (marks[event->node] & COMPILED)
            json_array_append(kernel->compiled_on, node->name);
        if ((marks[event->node] & (HAD_USUAL | HAD_OTHER)) == HAD_OTHER) {
            json_array_append(kernel->differed_on, node->name);
            node->differing_kernels++;
        }
        marks[event->node] = 0;
    }
}

static void compare_all_nodes(struct job *job)
{
    size_t count;
    struct buffer sorted = {0};
    struct buffer marks = {0};
    if (!job_events(job, &count))
        return;
    append(&sorted, job->events.data, job->events.size);
    do
        append(&marks, "", 1);
    while (marks.size < job->nodes.count);
    struct event *events = (void *)sorted.data;
    qsort(events, count, sizeof *events, by_kernel_entry_and_node);
    for (size_t start = 0, end; start < count; start = end) {
        for (end = start; end < count && events[end].kernel == events[start].kernel;)
            end++;
        compare_nodes(job, events + start, end - start, (unsigned char *)marks.data);
    }
    buffer_free(&sorted);
    buffer_free(&marks);
}

/* ---- The whole. ---- */

static int is_log(const struct dirent *entry)
{
    const char *suffix = strrchr(entry->d_name, '.');
    return suffix && strcmp(suffix, REQUEST_LOG_SUFFIX) == 0;
}

bool job_read(struct job *job, const char *directory, struct error *error)
{
    *job = (struct job){.kernels.places = json_object(),
                        .nodes.places = json_object(),
                        .processes.places = json_object()};
    struct dirent **names;
    struct buffer bytes = {0};
    int count = scandir(directory, &names, is_log, versionsort);
    if (count < 0)
        return error_errno(error, ERROR_INVALID, "cannot read %s", directory);
    bool ok = true;
    for (int i = 0; i < count; i++) {
        char path[PATH_MAX];
        bytes.size = 0;
        if (ok && path_format(path, "%s/%s", directory, names[i]->d_name) &&
            file_read(path, &bytes))
            add_file(job, names[i]->d_name, buffer_span(&bytes));
        else if (ok)
            ok = error_errno(error, ERROR_INVALID, "cannot read %s", path);
        free(names[i]);
    }
    free(names);
    buffer_free(&bytes);
    compare_all_nodes(job);
    return ok;
}

static void free_list(struct job_list *list)
{
    buffer_free(&list->items);
    json_decref(list->places);
}

void job_free(struct job *job)
{
    for (size_t i = 0; i < job->kernels.count; i++) {
        const struct kernel *kernel = &JOB_ITEMS(struct kernel, job->kernels)[i];
        json_t *const parts[] = {kernel->name, kernel->entry_names, kernel->reasons,
                                 kernel->compiled_on, kernel->differed_on};
        for (size_t j = 0; j < COUNT_OF(parts); j++)
            json_decref(parts[j]);
    }
    for (size_t i = 0; i < job->nodes.count; i++)
        json_decref(JOB_ITEMS(struct node, job->nodes)[i].name);
    for (size_t i = 0; i < job->processes.count; i++)
        json_decref(JOB_ITEMS(struct process, job->processes)[i].label);
    free_list(&job->kernels);
    free_list(&job->nodes);
    free_list(&job->processes);
    buffer_free(&job->events);
}
