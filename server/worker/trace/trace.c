#include "server/worker/trace/trace.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "common/files.h"
#include "common/loaded.h"
#include "server/base/alloc.h"
#include "server/base/table.h"
#include "server/manifest/real_path.h"
#include "server/worker/memory/heap.h"
#include "server/worker/trace/destination.h"

struct known_path {
    struct table_entry entry;
    size_t index; /* of its dependency */
    char path[];
};

static struct trace trace;
static struct table known_paths;
static uint64_t library_loads; /* when the trace began */
static atomic_bool recording;
static bool is_staged;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* Recording makes file calls of its own, which come back through the hooks. */
static _Thread_local bool inside;
static _Thread_local bool used_heap; /* before it came inside */

unsigned text_mentions(struct span text)
{
    unsigned mentions = 0;
    /* The pragma compares the mtimes of two files. */
    if (span_contains(text, "__DATE__") || span_contains(text, "__TIME__") ||
        span_contains(text, "__TIMESTAMP__") || span_contains(text, "GCC dependency"))
        mentions |= MENTIONS_TIME;
    if (span_contains(text, "__BASE_FILE__"))
        mentions |= MENTIONS_BASE_FILE;
    return mentions;
}

static unsigned list_mentions(struct spans list)
{
    unsigned mentions = 0;
    for (size_t i = 0; i < list.count; i++)
        mentions |= text_mentions(list.items[i]);
    return mentions;
}

unsigned request_mentions(const struct request *request)
{
    unsigned mentions = text_mentions(request->source) | list_mentions(request->header_texts) |
                        list_mentions(request->options) | list_mentions(request->name_expressions) |
                        list_mentions(request->toolchain.environment);
    struct name_pieces pieces = trace.pieces;
    name_pieces_add_request(&pieces, request);
    if (request->toolchain.compiler->always_reads_clock && name_pieces_make_date(&pieces))
        mentions |= MENTIONS_TIME;
    return mentions;
}

struct manifest trace_manifest(const struct trace *record)
{
    return (struct manifest){.dependencies = (struct dependency *)(void *)record->dependencies.data,
                             .count =
                                 xspan(&record->dependencies).size / sizeof(struct dependency)};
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

static bool agree(const struct path_state *a, const struct path_state *b)
{
    if (a->kind != b->kind || (a->hashed && b->hashed && !digest_equal(&a->digest, &b->digest)))
        return false;
    return a->kind == PATH_FILE ? stamp_equal(&a->stamp, &b->stamp)
                                : stamp_same_file(&a->stamp, &b->stamp);
}

static struct dependency *find_fact(const char *path)
{
    const struct known_path *known = table_find(&known_paths, span_of(path));
    return known ? &trace_manifest(&trace).dependencies[known->index] : NULL;
}

static void record(const char *path, const struct path_state *state)
{
    struct dependency *dependency = find_fact(path);
    if (state->kind == PATH_OTHER)
        blame(&trace.unstable, xformat("%s is not a regular file", path));
    if (dependency && !agree(&dependency->state, state))
        blame_change(path);
    if (dependency) {
        dependency->is_staged |= is_staged;
        if (state->hashed && !dependency->state.hashed)
            dependency->state = *state;
        return;
    }
    size_t length = strlen(path);
    struct known_path *known = xcalloc(sizeof *known + length + 1, 1);
    memcpy(known->path, path, length + 1);
    known->index = trace_manifest(&trace).count;
    table_add(&known_paths, known, (struct span){known->path, length});
    buffer_append(
        &trace.dependencies,
        &(struct dependency){.path = known->path, .state = *state, .is_staged = is_staged},
        sizeof(struct dependency));
}

static void mark_opened(const char *path, bool read)
{
    struct dependency *dependency = find_fact(path);
    if (!dependency)
        return;
    dependency->opened = true;
    dependency->read |= read && dependency->state.kind == PATH_FILE;
}

static void record_failure(const char *path, int cause)
{
    if (means_absent(path, cause))
        record(path, &(struct path_state){.kind = PATH_ABSENT});
    else
        blame(&trace.blind, xformat("the daemon cannot read %s: %s", path, strerror(cause)));
}

static void record_contents(const char *path, int fd)
{
    const struct dependency *dependency = find_fact(path);
    struct stat status;
    if (dependency && dependency->state.settled && fstat(fd, &status) == 0) {
        struct path_state again = path_state_of_stat(&status);
        record(path, &again);
        return;
    }
    struct buffer text = {0};
    struct path_state state = path_state_of_fd(fd, &text);
    unsigned mentions = text_mentions(xspan(&text));
    if (mentions & MENTIONS_TIME)
        blame(&trace.unstable, xformat("%s mentions the date or time", path));
    trace.mentions |= mentions;
    name_pieces_add(&trace.pieces, xspan(&text));
    buffer_free(&text);
    record(path, &state);
}

/* What compilers ask about their own process and the machine, in order to run and not to compile.
 */
static bool is_housekeeping(struct span path)
{
    static const char *const paths[] = {
        "/dev/urandom",
        "/proc/cpuinfo",
        "/proc/meminfo",
        "/proc/self/exe",
        "/proc/self/fd",
        "/proc/self/status",
        "/proc/self/statm",
        "/sys/devices/system/cpu/online",
        "/proc/sys/vm/overcommit_memory",
    };
    return span_index(path, paths, COUNT_OF(paths)) < COUNT_OF(paths) ||
           path_is_under(path, span_of("/dev/null"));
}

/* Also notes the paths that no manifest could vouch for. */
static bool belongs_in_manifest(const char *path)
{
    /* temporary_redirect() has seen to it that these stay in the job's directory. */
    bool traced = path_is_under(span_of(path), span_of(TEMPORARY_ALIAS_TRACED));
    if (traced || path_is_under(span_of(path), span_of(TEMPORARY_ALIAS)))
        return traced;
    enum destination destination = destination_of(path);
    if (destination == DESTINATION_OWN || is_housekeeping(span_of(path)))
        return false;
    if (destination == DESTINATION_PERSONAL)
        blame(&trace.blind, xformat("%s means another file in the daemon", path));
    else if (destination == DESTINATION_KERNEL)
        blame(&trace.unstable, xformat("%s is the kernel's, and can change without a sign", path));
    return destination == DESTINATION_ORDINARY;
}

static bool lock_if_recording(void)
{
    if (!recording || inside)
        return false;
    pthread_mutex_lock(&lock);
    inside = true;
    used_heap = heap_use(false);
    return true;
}

static void leave(int cause)
{
    heap_use(used_heap);
    inside = false;
    pthread_mutex_unlock(&lock);
    errno = cause;
}

/* Returns true, with the lock held, if this call is to be recorded. */
static bool enter(const char *path)
{
    int cause = errno;
    if (!path || !*path || !lock_if_recording())
        return false;
    if (belongs_in_manifest(path))
        return true;
    leave(cause);
    return false;
}

bool trace_is_calling(void)
{
    return inside;
}

void trace_opened(const char *path, int fd, bool writing)
{
    int cause = errno;
    if (!enter(path))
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
        struct path_state state = path_state_of_stat(status);
        record(path, &state);
    } else {
        record_failure(path, cause);
    }
}

void trace_examined(const char *path, const struct stat *status)
{
    int cause = errno;
    if (!enter(path))
        return;
    record_status(path, status, cause);
    leave(cause);
}

void trace_touched(const char *path)
{
    int cause = errno;
    if (!enter(path))
        return;
    struct stat status;
    bool found = stat(path, &status) == 0;
    record_status(path, found ? &status : NULL, errno);
    leave(cause);
}

void trace_resolved(const char *path, const char *real)
{
    int cause = errno;
    if (!enter(path))
        return;
    char absolute[PATH_MAX];
    struct dependency *dependency = find_fact(path);
    if (dependency && path_absolute(absolute, path)) {
        uint64_t digest = real_path_digest(span_of(absolute), span_of(real));
        uint64_t earlier = dependency->details.real_path;
        if (earlier != REAL_PATH_UNKNOWN && earlier != digest)
            blame_change(path);
        dependency->details.real_path = digest;
    }
    leave(cause);
}

/* A library's writes are the caller's own: see trace_opened(). */
bool trace_permits_write(const char *path)
{
    (void)path;
    return true;
}

/* One that is loaded already is not looked for, and one that is not shows at the end. */
void trace_library(const char *path)
{
    if (!loaded_named(path, &(struct loaded){0}))
        trace_touched(path);
}

/* The worker accounts for its own calls: it follows the programs that it starts. */
static bool is_workers_own(const void *code)
{
    extern const char __executable_start[], etext[];
    return (uintptr_t)code >= (uintptr_t)__executable_start && (uintptr_t)code < (uintptr_t)etext;
}

void trace_untraceable(const char *function, const void *caller)
{
    int cause = errno;
    if (is_workers_own(caller) || !lock_if_recording())
        return;
    blame(&trace.unstable, xformat("the compiler calls %s, which cannot be traced", function));
    leave(cause);
}

void trace_clock_read(const void *caller)
{
    int cause = errno;
    if (is_workers_own(caller) || !lock_if_recording())
        return;
    blame(&trace.unstable, xformat("it uses the date or time"));
    trace.mentions |= MENTIONS_TIME;
    leave(cause);
}

void trace_begin(const char *scratch)
{
    TABLE_FOREACH (struct known_path, known, &known_paths) {
        table_remove(&known_paths, known);
        free(known);
    }
    buffer_free(&trace.dependencies);
    free(trace.unstable);
    free(trace.blind);
    trace = (struct trace){0};
    destinations_begin(scratch);
    library_loads = loaded_counts().loads;
    recording = true;
}

void trace_inherit(const struct manifest *manifest)
{
    for (size_t i = 0; i < manifest->count; i++) {
        record(manifest->dependencies[i].path, &manifest->dependencies[i].state);
        mark_opened(manifest->dependencies[i].path, false);
    }
}

/* Files are hashed as they are opened. This shows that the compiler then read the same bytes. */
static void look_again(void)
{
    if (loaded_counts().loads != library_loads)
        blame(&trace.unstable, xformat("the compiler loads a library during the compile"));
    struct manifest manifest = trace_manifest(&trace);
    for (const struct dependency *dependency = manifest.dependencies;
         dependency < manifest.dependencies + manifest.count; dependency++) {
        if (!dependency->state.hashed)
            continue;
        struct path_state now = path_state_of_path(dependency->path, true, &dependency->state);
        if (!agree(&dependency->state, &now))
            blame_change(dependency->path);
    }
}

struct trace *trace_end(void)
{
    recording = false;
    look_again();
    return &trace;
}

/* ---- For snapshots. ---- */

bool trace_pause(bool paused)
{
    return !atomic_exchange(&recording, !paused);
}

void trace_set_staged(bool staged)
{
    is_staged = staged;
}

const struct trace *trace_so_far(void)
{
    return &trace;
}

void trace_add(const struct dependency *dependency)
{
    record(dependency->path, &dependency->state);
    if (dependency->opened)
        mark_opened(dependency->path, false);
    find_fact(dependency->path)->is_code |= dependency->is_code;
}

/* Keeps the order of the rest, which is that of the table too. */
void trace_forget(bool (*goes)(const struct dependency *dependency, const char *name),
                  const char *name)
{
    struct dependency *dependencies = trace_manifest(&trace).dependencies;
    size_t kept = 0;
    TABLE_FOREACH (struct known_path, known, &known_paths) {
        if (!goes(&dependencies[known->index], name)) {
            dependencies[kept] = dependencies[known->index];
            known->index = kept++;
        } else {
            table_remove(&known_paths, known);
        }
    }
    trace.dependencies.size = kept * sizeof *dependencies;
}

bool trace_is_stable(void)
{
    return !trace.unstable && !trace.blind;
}

bool trace_settle(void)
{
    look_again();
    return trace_is_stable();
}
