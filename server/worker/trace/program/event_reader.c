#include "server/worker/trace/program/event_reader.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "common/files.h"
#include "common/process.h"
#include "server/base/alloc.h"
#include "server/worker/trace/program/known_code.h"
#include "server/worker/trace/trace.h"

struct start {
    char *program;
    pid_t pid;     /* or 0 */
    bool has_gone; /* as was seen before the latest events were read */
};

struct seen_text {
    struct table_entry entry;
};

static void note_obstacle(struct event_reader *reader, char *words)
{
    if (!reader->obstacle)
        reader->obstacle = words;
}

/* Each is copied, and has its kind in front. */
static bool is_news(struct event_reader *reader, enum event_kind kind, const char *text)
{
    char *key = xformat("%c%s", 'a' + kind, text);
    if (table_find(&reader->seen, span_of(key)))
        return false;
    table_add(&reader->seen, NEW(struct seen_text), span_of(key));
    return true;
}

/* ---- Programs. ---- */

static struct start *starts_in(const struct event_reader *reader, size_t *count)
{
    *count = xspan(&reader->starts).size / sizeof(struct start);
    return (struct start *)(void *)reader->starts.data;
}

void event_reader_expect(struct event_reader *reader, const char *program, pid_t pid)
{
    struct start start = {xstring(span_of(program)), pid, false};
    buffer_append(&reader->starts, &start, sizeof start);
}

static void take_started(struct event_reader *reader, const char *program, pid_t pid)
{
    size_t count;
    struct start *starts = starts_in(reader, &count);
    size_t i = 0;
    while (i < count &&
           (strcmp(starts[i].program, program) != 0 || (starts[i].pid && starts[i].pid != pid)))
        i++;
    if (i == count) {
        note_obstacle(reader, xformat("%s was started in a way that cannot be traced", program));
        return;
    }
    starts[i] = starts[count - 1];
    reader->starts.size -= sizeof *starts;
    if (is_news(reader, EVENT_STARTED, xformat("%d", pid)))
        buffer_append(&reader->pids, &pid, sizeof pid);
}

/* An interpreter has all the variables at hand, and does not say which it uses. */
static bool is_script(const char *path)
{
    char start[2] = "";
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    bool found = fd >= 0 && read(fd, start, sizeof start) > 0 && memcmp(start, "#!", 2) == 0;
    if (fd >= 0)
        close(fd);
    return found;
}

static void take_loaded(struct event_reader *reader, const char *path)
{
    bool was_paused = trace_pause(true);
    if (is_script(path))
        note_obstacle(reader, xformat("%s is a script, whose variables cannot be traced", path));
    trace_pause(was_paused);
    known_code_trace(path);
}

uint64_t event_reader_memory(struct event_reader *reader)
{
    pid_t *pids = (pid_t *)(void *)reader->pids.data;
    size_t living = 0;
    uint64_t total = 0;
    bool was_paused = trace_pause(true);
    for (size_t i = 0; i < xspan(&reader->pids).size / sizeof *pids; i++) {
        uint64_t size = process_memory(pids[i]);
        total += size;
        if (size || kill(pids[i], 0) == 0)
            pids[living++] = pids[i];
    }
    reader->pids.size = living * sizeof *pids;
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

static bool climbs(struct span path)
{
    while (path.size)
        if (span_is(span_cut(&path, '/'), ".."))
            return true;
    return false;
}

static void take_read(const struct event *event, const char *path, struct span contents)
{
    struct path_state state = path_state_of_stat(&event->status);
    state.hashed = true;
    state.digest = digest_of(contents);
    if (contents.size)
        trace_add(&(struct dependency){.path = path, .state = state});
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC); /* which is hooked */
    if (fd >= 0)
        close(fd);
}

static void take_path(struct event_reader *reader, const struct event *event, const char *path,
                      struct span contents)
{
    if (is_in_scratch(reader, span_of(path))) {
        reader->left_scratch |= climbs(span_of(path));
        return;
    }
    if (event->kind == EVENT_RESOLVED) {
        trace_resolved(path, xstring(contents));
        return;
    }
    errno = event->cause;
    trace_examined(path, event->cause ? NULL : &event->status);
    if (event->cause)
        return;
    if (event->kind == EVENT_READ && (is_news(reader, event->kind, path) || contents.size))
        take_read(event, path, contents);
    else if (event->kind == EVENT_LOADED && is_news(reader, event->kind, path))
        take_loaded(reader, path);
}

/* ---- All events. ---- */

static void take_event(struct event_reader *reader, const struct event *event, const char *text,
                       struct span contents)
{
    switch (event->kind) {
    case EVENT_READ:
    case EVENT_EXAMINED:
    case EVENT_RESOLVED:
    case EVENT_LOADED:
        take_path(reader, event, text, contents);
        break;
    case EVENT_LOOKED_UP:
        if (is_news(reader, event->kind, text))
            known_code_trace(text);
        break;
    case EVENT_CLOCK:
        trace_clock_read(NULL);
        break;
    case EVENT_STARTING:
        event_reader_expect(reader, text, event->replaces_process ? event->pid : 0);
        break;
    case EVENT_STARTED:
        take_started(reader, text, event->pid);
        break;
    case EVENT_VARIABLE:
        if (is_news(reader, event->kind, text))
            buffer_append(&reader->variables, (struct span[]){span_of(xstring(span_of(text)))},
                          sizeof(struct span));
        break;
    case EVENT_UNTRACEABLE:
        note_obstacle(reader, xstring(span_of(text)));
        break;
    }
}

static void take_whole_events(struct event_reader *reader)
{
    struct span rest = xspan(&reader->unread);
    struct event_body body;
    for (struct event event; event_take(&rest, &event, &body);)
        take_event(reader, &event, body.text, body.contents);
    buffer_consume(&reader->unread, reader->unread.size - rest.size);
}

void event_reader_catch_up(struct event_reader *reader, bool has_ended)
{
    size_t count;
    struct start *starts = starts_in(reader, &count);
    for (size_t i = 0; i < count; i++)
        starts[i].has_gone = starts[i].pid && kill(starts[i].pid, 0) != 0;
    if (!file_read_fd(reader->fd, &reader->unread))
        note_obstacle(reader, xformat("the tracer's events cannot be read: %s", strerror(errno)));
    take_whole_events(reader);

    starts = starts_in(reader, &count);
    for (size_t i = 0; i < count; i++)
        if (starts[i].has_gone || has_ended)
            note_obstacle(reader, xformat("%s cannot be traced; it may be linked statically",
                                          starts[i].program));
    if (has_ended && reader->unread.size)
        note_obstacle(reader, xformat("the tracer's events are damaged or cut short"));
}
