#include "server/worker/trace/program/event_reader.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "common/files.h"
#include "common/process.h"
#include "server/base/alloc.h"
#include "server/manifest/loader_cache.h"
#include "server/worker/trace/program/forwarding_script.h"
#include "server/worker/trace/program/known_code.h"
#include "server/worker/trace/trace.h"

struct seen_event {
    struct table_entry entry;
};

static void note_obstacle(struct event_reader *reader, char *reason)
{
    if (!reader->obstacle)
        reader->obstacle = reason;
}

/* Returns true the first time that it is given this kind and text. An event that a snapshot depends
 * on counts as new even if other events have had the text. */
static bool is_first_sight(struct event_reader *reader, enum event_kind kind, const char *text)
{
    char *key = xformat("%c%d%s", 'a' + kind, reader->is_staged, text);
    if (table_find(&reader->seen, span_of(key)))
        return false;
    table_add(&reader->seen, NEW(struct seen_event), span_of(key));
    return true;
}

/* ---- Programs. ---- */

void event_reader_expect(struct event_reader *reader, const char *program, pid_t pid)
{
    XARRAY_PUSH(&reader->pending_starts,
                (struct pending_start){.program = xstring(span_of(program)), .pid = pid});
}

void event_reader_adopt(struct event_reader *reader, pid_t pid)
{
    if (is_first_sight(reader, EVENT_STARTED, xformat("%d", pid)))
        XARRAY_PUSH(&reader->pids, pid);
}

static struct pending_start *find_pending_start(const struct event_reader *reader,
                                                const char *program, pid_t pid)
{
    ARRAY_FOREACH (struct pending_start, start, &reader->pending_starts)
        if (strcmp(start->program, program) == 0 && (!start->pid || start->pid == pid))
            return start;
    return NULL;
}

static void handle_started(struct event_reader *reader, const char *program, pid_t pid)
{
    struct pending_start *start = find_pending_start(reader, program, pid);
    if (!start) {
        note_obstacle(reader, xformat("%s was started in a way that cannot be traced", program));
        return;
    }
    *start = reader->pending_starts.items[--reader->pending_starts.count];
    event_reader_adopt(reader, pid);
}

static bool is_script(const char *path)
{
    char start[2] = "";
    bool was_paused = trace_pause(true);
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    bool found = fd >= 0 && read(fd, start, sizeof start) > 0 && memcmp(start, "#!", 2) == 0;
    if (fd >= 0)
        close(fd);
    trace_pause(was_paused);
    return found;
}

static bool is_given(const struct event_reader *reader, struct span name)
{
    const char *start = xformat("%.*s=", SPAN_ARG(name));
    for (size_t i = 0; i < reader->environment.count; i++)
        if (span_starts(reader->environment.items[i], span_of(start)))
            return true;
    return false;
}

/* Notes what the script at `path` depends on. Fails if its text does not show that. */
static bool trace_script(struct event_reader *reader, const char *path)
{
    struct buffer text = {0};
    struct forwarding_script script;
    if (!file_read(path, &text) || !forwarding_script_read(xspan(&text), &script))
        return false;
    if (script.is_for_bash) {
        if (is_given(reader, span_of("BASH_ENV")))
            return false;
        XARRAY_PUSH(&script.variables, span_of("BASH_ENV"));
    }
    known_code_trace(xstring(script.interpreter));
    ARRAY_FOREACH (const struct span, name, &script.variables)
        if (!is_given(reader, *name))
            event_reader_note_variable(reader, xstring(*name));
    return true;
}

static void handle_loaded(struct event_reader *reader, const char *path)
{
    if (reader->observe_rehearsal)
        return;
    if (!reader->has_fixed_environment && is_script(path) && !trace_script(reader, path))
        note_obstacle(reader, xformat("%s is a script that does more than start a compiler", path));
    known_code_trace(path);
}

uint64_t event_reader_memory(struct event_reader *reader)
{
    size_t living = 0;
    uint64_t total = 0;
    bool was_paused = trace_pause(true);
    ARRAY_FOREACH (const pid_t, pid, &reader->pids) {
        uint64_t size = process_memory(*pid);
        total += size;
        if (size || kill(*pid, 0) == 0)
            reader->pids.items[living++] = *pid;
    }
    reader->pids.count = living;
    trace_pause(was_paused);
    return total;
}

/* ---- Paths. ---- */

static bool is_in_scratch(const struct event_reader *reader, struct span path)
{
    if (!span_starts(path, span_of("/")))
        return reader->works_in_scratch;
    return reader->scratch && path_is_under(path, span_of(reader->scratch));
}

static bool has_parent_component(struct span path)
{
    while (path.size)
        if (span_is(span_cut(&path, '/'), ".."))
            return true;
    return false;
}

/* `contents` is what the program read, if the file was too young for its status to vouch for it.
 * The job then opens the file through its own hooks, which hash the file and notice a
 * difference. */
static void handle_read(const struct event *event, const char *path, struct span contents)
{
    if (contents.size) {
        struct path_state state = path_state_of_stat(&event->status);
        state.hashed = true;
        state.digest = digest_of(contents);
        trace_read_by_child(path, &state);
    }
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd >= 0)
        close(fd);
}

/* The caller's directory may have a file that the job's lacks, so the result lists each absence. */
static void trace_absence_in_scratch(const struct event_reader *reader, const char *path)
{
    const char *shown;
    if (path[0] == '/')
        shown = xformat(SCRATCH_ROOT "%s", path + strlen(reader->scratch));
    else
        shown = xformat(SCRATCH_DIRECTORY "%s", path);
    trace_add(&(struct dependency){.path = shown, .state.kind = PATH_ABSENT});
}

static void handle_path(struct event_reader *reader, const struct event *event, const char *path,
                        struct span contents)
{
    if (is_in_scratch(reader, span_of(path))) {
        if (has_parent_component(span_of(path)))
            reader->left_scratch = true;
        else if (event->cause)
            trace_absence_in_scratch(reader, path);
        return;
    }
    if (reader->link.size && span_starts(span_of(path), reader->link))
        path = xformat("%.*s%s", SPAN_ARG(reader->link_target), path + reader->link.size);

    if (event->kind == EVENT_RESOLVED) {
        const char *real = xstring(contents);
        trace_resolved(path, real);
        if (reader->records_real_paths)
            trace_touched(real);
        return;
    }
    if (event->cause) {
        errno = event->cause;
        trace_examined(path, NULL);
        return;
    }
    trace_examined(path, &event->status);
    if (event->kind == EVENT_READ && (is_first_sight(reader, event->kind, path) || contents.size))
        handle_read(event, path, contents);
    else if (event->kind == EVENT_LOADED && is_first_sight(reader, event->kind, path))
        handle_loaded(reader, path);
}

/* ---- All events. ---- */

/* The names are kept in order, so that a result does not depend on the order in which steps run. */
void event_reader_note_variable(struct event_reader *reader, const char *name)
{
    size_t place = 0;
    while (place < reader->unset_variables.count &&
           strcmp(reader->unset_variables.items[place].data, name) < 0)
        place++;
    if (place < reader->unset_variables.count &&
        span_is(reader->unset_variables.items[place], name))
        return;
    XARRAY_PUSH(&reader->unset_variables, (struct span){0});
    struct span *names = reader->unset_variables.items;
    memmove(names + place + 1, names + place,
            (reader->unset_variables.count - 1 - place) * sizeof *names);
    names[place] = span_of(xstring(span_of(name)));
}

static void handle_event(struct event_reader *reader, const struct event *event, const char *text,
                         struct span contents)
{
    if (reader->observe_rehearsal && !reader->observe_rehearsal(event, text, contents))
        return;
    switch (event->kind) {
    case EVENT_READ:
    case EVENT_EXAMINED:
    case EVENT_RESOLVED:
    case EVENT_LOADED:
        handle_path(reader, event, text, contents);
        break;
    case EVENT_LOOKED_UP:
        if (reader->observe_rehearsal)
            trace_touched(LOADER_CACHE);
        else if (is_first_sight(reader, event->kind, text))
            known_code_trace(text);
        break;
    case EVENT_CLOCK:
        trace_clock_read(NULL);
        break;
    case EVENT_STARTING:
        if (event->replaces_process)
            event_reader_expect(reader, text, event->pid);
        else
            event_reader_expect(reader, text, 0);
        break;
    case EVENT_STARTED:
        handle_started(reader, text, event->pid);
        break;
    case EVENT_VARIABLE:
        event_reader_note_variable(reader, text);
        break;
    case EVENT_WRITTEN: /* these concern only the observers */
    case EVENT_COMMAND:
    case EVENT_REHEARSED:
        break;
    case EVENT_UNTRACEABLE:
        note_obstacle(reader, xstring(span_of(text)));
        break;
    }
}

static void handle_whole_events(struct event_reader *reader)
{
    struct span rest = xspan(&reader->unread);
    struct event_body body;
    for (struct event event; event_take(&rest, &event, &body);) {
        if (!event.step || !reader->observe_step) {
            handle_event(reader, &event, body.text, body.contents);
            continue;
        }
        reader->is_staged = reader->observe_step(&event, body.text);
        trace_set_staged(reader->is_staged);
        if (!path_is_under(span_of(body.text), span_of(TEMPORARY_ALIAS)))
            handle_event(reader, &event, body.text, body.contents);
        reader->is_staged = false;
        trace_set_staged(false);
    }
    buffer_consume(&reader->unread, reader->unread.size - rest.size);
}

void event_reader_catch_up(struct event_reader *reader, bool has_ended)
{
    /* A process that has gone before the events are read has written all of its events. If none of
     * them says that it started, the tracer never ran in that process. */
    ARRAY_FOREACH (struct pending_start, start, &reader->pending_starts)
        start->has_gone = start->pid && kill(start->pid, 0) != 0;
    if (!file_read_fd(reader->fd, &reader->unread))
        note_obstacle(reader, xformat("the tracer's events cannot be read: %s", strerror(errno)));
    handle_whole_events(reader);

    ARRAY_FOREACH (const struct pending_start, start, &reader->pending_starts)
        if (start->has_gone || has_ended)
            note_obstacle(reader, xformat("%s " STEP_NEVER_REPORTED, start->program));
    if (has_ended && reader->unread.size)
        note_obstacle(reader, xformat("the tracer's events are damaged or cut short"));
}
