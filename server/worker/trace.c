#include "server/worker/trace.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "common/clock.h"
#include "common/files.h"
#include "server/base/alloc.h"
#include "server/base/table.h"

struct known_path {
    struct table_entry entry;
    size_t index; /* of its fact */
    char path[];
};

static struct trace trace;
static struct table known_paths;
static const char *scratch_directory;
static atomic_bool recording;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* Recording makes file calls of its own, which come back through the hooks. */
static _Thread_local bool inside;

unsigned text_mentions(struct span text)
{
    unsigned mentions = 0;
    if (span_contains(text, "__DATE__") || span_contains(text, "__TIME__") ||
        span_contains(text, "__TIMESTAMP__"))
        mentions |= MENTIONS_TIME;
    if (span_contains(text, "__BASE_FILE__"))
        mentions |= MENTIONS_BASE_FILE;
    return mentions;
}

struct manifest trace_facts(const struct trace *record)
{
    return (struct manifest){.facts = (struct fact *)(void *)record->facts.data,
                             .count = xspan(&record->facts).size / sizeof(struct fact)};
}

/* Keeps the first reason, and takes `text` either way. */
static void blame(char **reason, char *text)
{
    if (*reason)
        free(text);
    else
        *reason = text;
}

static void blame_change(const char *path)
{
    blame(&trace.unstable, xformat("%s changed during the compile", path));
}

static bool agree(const struct sighting *a, const struct sighting *b)
{
    if (a->kind != b->kind || (a->hashed && b->hashed && !digest_equal(&a->digest, &b->digest)))
        return false;
    return a->kind == PATH_FILE ? stamp_equal(&a->stamp, &b->stamp)
                                : stamp_same_file(&a->stamp, &b->stamp);
}

static struct fact *find_fact(const char *path)
{
    const struct known_path *known = table_find(&known_paths, span_of(path));
    return known ? &trace_facts(&trace).facts[known->index] : NULL;
}

static void record(const char *path, const struct sighting *seen)
{
    struct fact *fact = find_fact(path);
    if (seen->kind == PATH_OTHER)
        blame(&trace.unstable, xformat("%s is not a regular file", path));
    if (fact && !agree(&fact->seen, seen))
        blame_change(path);
    if (fact) {
        if (seen->hashed && !fact->seen.hashed)
            fact->seen = *seen;
        return;
    }
    size_t length = strlen(path);
    struct known_path *known = xcalloc(sizeof *known + length + 1, 1);
    memcpy(known->path, path, length + 1);
    known->index = trace_facts(&trace).count;
    table_add(&known_paths, known, (struct span){known->path, length});
    buffer_append(&trace.facts, &(struct fact){.path = known->path, .seen = *seen},
                  sizeof(struct fact));
}

static void mark_opened(const char *path, bool read)
{
    struct fact *fact = find_fact(path);
    if (!fact)
        return;
    fact->opened = true;
    fact->read |= read && fact->seen.kind == PATH_FILE;
}

static void record_failure(const char *path, int cause)
{
    if (means_absent(path, cause))
        record(path, &(struct sighting){.kind = PATH_ABSENT});
    else
        blame(&trace.blind, xformat("the daemon cannot read %s: %s", path, strerror(cause)));
}

static void record_contents(const char *path, int fd)
{
    const struct fact *fact = find_fact(path);
    struct stat status;
    if (fact && fact->seen.settled && fstat(fd, &status) == 0) {
        struct sighting again = sight_status(&status);
        record(path, &again);
        return;
    }
    struct buffer text = {0};
    struct sighting seen = sight_fd(fd, &text);
    unsigned mentions = text_mentions(xspan(&text));
    if (mentions & MENTIONS_TIME)
        blame(&trace.unstable, xformat("%s mentions the date or time", path));
    trace.mentions |= mentions;
    buffer_free(&text);
    record(path, &seen);
}

static bool is_system(struct span path)
{
    return path_is_under(path, span_of("/proc")) || path_is_under(path, span_of("/sys")) ||
           (path_is_under(path, span_of("/dev")) && !path_is_under(path, span_of("/dev/shm")));
}

/* Names such as /dev/stdin and /proc/self/fd/5 mean something else in each process. */
static bool is_personal(struct span path)
{
    struct span rest = span_from(path, 1);
    struct span top = span_cut(&rest, '/');
    struct span second = span_cut(&rest, '/');
    struct span third = span_cut(&rest, '/');
    if (span_is(top, "dev"))
        return span_is(second, "fd") || span_starts(second, span_of("std"));
    return span_is(top, "proc") && !path_is_under(path, span_of(TEMPORARY_ALIAS)) &&
           (span_is(third, "cwd") || span_is(third, "root") || span_is(third, "task") ||
            (span_is(third, "fd") && rest.size));
}

/* Returns true, with the lock held, if this call is to be recorded. */
static bool enter(const char *path, bool opening)
{
    struct span text = span_of(path);
    if (!recording || inside || !text.size || path_is_under(text, span_of(scratch_directory)))
        return false;
    pthread_mutex_lock(&lock);
    trace.last_call = clock_now();
    inside = !is_system(text);
    if (!inside && opening && is_personal(text))
        blame(&trace.blind, xformat("%s means another file in the daemon", path));
    if (!inside)
        pthread_mutex_unlock(&lock);
    return inside;
}

static void leave(int cause)
{
    inside = false;
    pthread_mutex_unlock(&lock);
    errno = cause;
}

void trace_opened(const char *path, int fd, bool writing)
{
    int cause = errno;
    if (!enter(path, true))
        return;
    /* NVRTC's --use-bundled-headers takes a lock even when it has nothing to install. */
    if (writing && !span_is(path_base(span_of(path)), ".nvrtc_install.lock"))
        blame(&trace.unstable, xformat("the compiler writes %s", path));
    else if (!writing && fd < 0)
        record_failure(path, cause);
    else if (!writing)
        record_contents(path, fd);
    mark_opened(path, true);
    leave(cause);
}

static void record_status(const char *path, const struct stat *status, int cause)
{
    if (status) {
        struct sighting seen = sight_status(status);
        record(path, &seen);
    } else {
        record_failure(path, cause);
    }
}

void trace_examined(const char *path, const struct stat *status)
{
    int cause = errno;
    if (!enter(path, false))
        return;
    record_status(path, status, cause);
    leave(cause);
}

void trace_touched(const char *path)
{
    int cause = errno;
    if (!enter(path, false))
        return;
    struct stat status;
    bool found = stat(path, &status) == 0;
    record_status(path, found ? &status : NULL, errno);
    leave(cause);
}

void trace_begin(const char *scratch)
{
    TABLE_FOREACH (struct known_path, known, &known_paths) {
        table_remove(&known_paths, known);
        free(known);
    }
    buffer_free(&trace.facts);
    free(trace.unstable);
    free(trace.blind);
    trace = (struct trace){0};
    scratch_directory = scratch;
    recording = true;
}

void trace_inherit(const struct manifest *manifest)
{
    for (size_t i = 0; i < manifest->count; i++) {
        record(manifest->facts[i].path, &manifest->facts[i].seen);
        mark_opened(manifest->facts[i].path, false);
    }
}

struct trace *trace_end(void)
{
    recording = false;
    /* Files are hashed as they are opened. This shows that the compiler then read the
     * same bytes. */
    struct manifest manifest = trace_facts(&trace);
    for (const struct fact *fact = manifest.facts; fact < manifest.facts + manifest.count; fact++) {
        if (!fact->seen.hashed)
            continue;
        struct sighting now = sight_path(fact->path, true, &fact->seen);
        if (!agree(&fact->seen, &now))
            blame_change(fact->path);
    }
    return &trace;
}
