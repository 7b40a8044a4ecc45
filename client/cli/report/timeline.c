#include "client/cli/report/timeline.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/clock.h"

/* Requests that overlap cannot share a track, so a process may have several. */
enum { TRACK_LIMIT = 64 };

struct timeline {
    FILE *file;
    const struct job_report *report;
    int64_t start;
    const char *separator;
    uint64_t tracks;    /* how many all the processes have used so far */
    size_t open_tracks; /* how many of the tracks belong to the current process */
    /* When the last request on each of the current process's tracks ended. */
    int64_t busy_until[TRACK_LIMIT];
};

/* Writes the start of a trace event, up to the value of the event's name. */
static void begin_event(struct timeline *timeline, char phase, uint32_t node, uint64_t track)
{
    fprintf(timeline->file, "%s{\"ph\":\"%c\",\"pid\":%" PRIu32 ",\"tid\":%" PRIu64 ",\"name\":",
            timeline->separator, phase, node + 1, track);
    timeline->separator = ",\n";
}

static void put_string(const struct timeline *timeline, const json_t *string)
{
    json_dumpf(string, timeline->file, JSON_ENCODE_ANY);
}

/* Writes the metadata event that names a node or a track. `kind` is "process" or "thread". */
static void put_label(struct timeline *timeline, const char *kind, uint32_t node, uint64_t track,
                      const json_t *label)
{
    begin_event(timeline, 'M', node, track);
    fprintf(timeline->file, "\"%s_name\",\"args\":{\"name\":", kind);
    put_string(timeline, label);
    fputs("}}", timeline->file);
}

/* Takes a track that is free from `began`, until `ended`, and returns the track's number. A new
 * track gets `label`. */
static uint64_t find_track(struct timeline *timeline, uint32_t node, const json_t *label,
                           int64_t began, int64_t ended)
{
    size_t track = 0;
    while (track < timeline->open_tracks && track + 1 < TRACK_LIMIT &&
           timeline->busy_until[track] > began)
        track++;
    if (track == timeline->open_tracks) {
        timeline->open_tracks++;
        put_label(timeline, "thread", node, ++timeline->tracks, label);
    }
    timeline->busy_until[track] = ended;
    return timeline->tracks - timeline->open_tracks + track + 1;
}

/* What a bar of the timeline shows. */
struct bar {
    uint32_t node;
    const json_t *track_label;
    const json_t *name;
    const char *category;
    int64_t began;
    int64_t length;
};

/* Writes a complete event, up to the opening of the event's arguments. */
static void begin_bar(struct timeline *timeline, const struct bar *bar)
{
    int64_t began = (bar->began - timeline->start) / MICROSECOND;
    int64_t ended = (bar->began + bar->length - timeline->start) / MICROSECOND;
    uint64_t track =
        find_track(timeline, bar->node, bar->track_label, bar->began, bar->began + bar->length);
    begin_event(timeline, 'X', bar->node, track);
    put_string(timeline, bar->name);
    fprintf(timeline->file, ",\"cat\":\"%s\",\"ts\":%" PRId64 ",\"dur\":%" PRId64 ",\"args\":{",
            bar->category, began, ended - began);
}

/* Each node's daemon has tracks of its own. */
static void put_compiles_ahead(struct timeline *timeline)
{
    json_t *label = json_string("compiled ahead");
    uint32_t node = UINT32_MAX;
    ARRAY_FOREACH (const struct compile_ahead, compile, &timeline->report->compiles_ahead) {
        if (compile->node != node)
            timeline->open_tracks = 0;
        node = compile->node;
        begin_bar(timeline, &(struct bar){node, label, compile->name, "ahead", compile->began,
                                          compile->took});
        fprintf(timeline->file, "\"used\":%s}}", compile->was_used ? "true" : "false");
    }
    json_decref(label);
}

static void put_request(struct timeline *timeline, const struct event *event)
{
    const char *outcome = outcome_name(event->outcome);
    const struct job_report *report = timeline->report;
    begin_bar(timeline, &(struct bar){event->node, report->processes.items[event->process].label,
                                      report->kernels.items[event->kernel].name, outcome,
                                      event->began, event->waited});
    fprintf(timeline->file, "\"cache\":\"%s\"", outcome);
    if (event->was_compiled_ahead)
        fputs(",\"compiled_ahead\":true", timeline->file);
    if (event->failed)
        fputs(",\"failed\":true", timeline->file);
    if (event->saved)
        fprintf(timeline->file, ",\"saved_ns\":%" PRId64, event->saved);
    if (event->spared)
        fprintf(timeline->file, ",\"spared_ns\":%" PRId64, event->spared);
    fputs("}}", timeline->file);
}

bool timeline_write(const struct job_report *report, const char *path, struct error *error)
{
    struct timeline timeline = {fopen(path, "we"), report, INT64_MAX, .separator = "\n"};
    if (!timeline.file)
        return error_errno(error, ERROR_INVALID, "cannot write %s", path);
    size_t count = report->events.count;
    const struct event *events = report->events.items;
    for (size_t i = 0; i < count; i++)
        timeline.start = deadline_earlier(timeline.start, events[i].began);
    ARRAY_FOREACH (const struct compile_ahead, compile, &report->compiles_ahead)
        timeline.start = deadline_earlier(timeline.start, compile->began);

    fputs("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[", timeline.file);
    for (uint32_t i = 0; i < report->nodes.count; i++)
        put_label(&timeline, "process", i, 0, report->nodes.items[i].name);
    for (size_t i = 0; i < count; i++) {
        if (i && events[i].process != events[i - 1].process)
            timeline.open_tracks = 0;
        put_request(&timeline, &events[i]);
    }
    put_compiles_ahead(&timeline);
    fputs("\n]}\n", timeline.file);
    bool failed = ferror(timeline.file);
    if (fclose(timeline.file) != 0 || failed)
        return error_errno(error, ERROR_INVALID, "cannot write %s", path);
    return true;
}
