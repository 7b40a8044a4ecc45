#include "server/worker/trace/calls.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>

#include "common/files.h"
#include "common/loaded.h"
#include "server/base/alloc.h"
#include "server/manifest/real_path.h"
#include "server/worker/memory/heap.h"
#include "server/worker/trace/destination.h"
#include "server/worker/trace/mentions.h"
#include "server/worker/trace/record.h"
#include "server/worker/trace/standard_header.h"
#include "server/worker/trace/temporary.h"

static atomic_bool recording;
static bool forbids_writes;
static bool surveys_pastes;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* Recording makes file calls too, which come back through the hooks and must not be recorded. */
static _Thread_local bool holds_lock;
/* Whether the thread was allocating from the compiler's heap before it took the lock. */
static _Thread_local bool used_heap;

bool trace_pause(bool paused)
{
    return !atomic_exchange(&recording, !paused);
}

void trace_forbid_writes(bool forbids)
{
    forbids_writes = forbids;
}

void trace_survey_pastes(bool surveys)
{
    surveys_pastes = surveys;
}

bool trace_is_calling(void)
{
    return holds_lock;
}

/* ---- Which calls are recorded. ---- */

/* Compilers read these paths to learn about their process and the machine. What they find affects
 * how the compiler runs, but not its output. */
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

/* For a path that no manifest could vouch for, also marks the record as blind or unstable. */
static bool belongs_in_manifest(const char *path)
{
    /* temporary_redirect() has made sure that a path with either prefix stays in the job's
     * directory. */
    if (path_is_under(span_of(path), span_of(TEMPORARY_ALIAS_TRACED)))
        return true;
    if (path_is_under(span_of(path), span_of(TEMPORARY_ALIAS)))
        return false;
    enum destination destination = destination_of(path);
    if (destination == DESTINATION_OWN || is_housekeeping(span_of(path)))
        return false;
    if (destination == DESTINATION_PERSONAL)
        record_handback_reason(xformat("%s means another file in the daemon", path));
    else if (destination == DESTINATION_KERNEL)
        record_unstored_reason(xformat("%s is the kernel's, and can change without a sign", path));
    return destination == DESTINATION_ORDINARY;
}

static bool lock_if_recording(void)
{
    if (!recording || holds_lock)
        return false;
    pthread_mutex_lock(&lock);
    holds_lock = true;
    used_heap = heap_use(false);
    return true;
}

/* Also restores errno to `cause`. */
static void unlock(int cause)
{
    heap_use(used_heap);
    holds_lock = false;
    pthread_mutex_unlock(&lock);
    errno = cause;
}

/* Returns true, with the lock held, if a call on `path` is to be recorded. */
static bool lock_for_path(const char *path)
{
    int cause = errno;
    if (!path || !*path || !lock_if_recording())
        return false;
    if (belongs_in_manifest(path))
        return true;
    unlock(cause);
    return false;
}

/* ---- Calls on paths. ---- */

static void note_failure(const char *path, int cause)
{
    if (means_absent(path, cause))
        record_path(path, &(struct path_state){.kind = PATH_ABSENT});
    else
        record_handback_reason(xformat("the daemon cannot read %s: %s", path, strerror(cause)));
}

/* `status` is NULL if the call has failed with the errno `cause`. */
static void note_status(const char *path, const struct stat *status, int cause)
{
    if (status) {
        struct path_state state = path_state_of_stat(status);
        record_path(path, &state);
    } else {
        note_failure(path, cause);
    }
}

static void note_contents(const char *path, int fd)
{
    /* A settled file cannot change without a new stamp, so a second open needs no hashing. */
    const struct dependency *dependency = record_find(path);
    struct stat status;
    if (dependency && dependency->state.settled && fstat(fd, &status) == 0) {
        note_status(path, &status, 0);
        return;
    }
    struct buffer text = {0};
    struct path_state state = path_state_of_fd(fd, &text);
    unsigned mentions = text_mentions(xspan(&text));
    if (mentions & MENTIONS_TIME)
        record_unstored_reason(xformat("%s mentions the date or time", path));
    struct trace *trace = record_current();
    trace->mentions |= mentions;
    if (surveys_pastes && !is_standard_header(span_of(path))) {
        pasting_add(&trace->pasting, xspan(&text));
        trace->is_date_judged = false;
    }
    buffer_free(&text);
    record_path(path, &state);
}

/* NVRTC's --use-bundled-headers takes this lock even when there is nothing to install. */
static bool is_install_lock(const char *path)
{
    return span_is(path_base(span_of(path)), ".nvrtc_install.lock");
}

void trace_opened(const char *path, int fd, bool writing)
{
    int cause = errno;
    if (!lock_for_path(path))
        return;
    if (writing) {
        if (!is_install_lock(path))
            record_unstored_reason(xformat("the compiler writes %s", path));
    } else if (fd < 0) {
        note_failure(path, cause);
    } else {
        note_contents(path, fd);
    }
    struct dependency *dependency = record_find(path);
    if (dependency) {
        dependency->opened = true;
        if (dependency->state.kind == PATH_FILE)
            dependency->read = true;
    }
    unlock(cause);
}

void trace_read_by_child(const char *path, const struct path_state *state)
{
    int cause = errno;
    if (!lock_for_path(path))
        return;
    record_path(path, state);
    unlock(cause);
}

void trace_examined(const char *path, const struct stat *status)
{
    int cause = errno;
    if (!lock_for_path(path))
        return;
    note_status(path, status, cause);
    unlock(cause);
}

void trace_touched(const char *path)
{
    int cause = errno;
    if (!lock_for_path(path))
        return;
    struct stat status;
    if (stat(path, &status) == 0)
        note_status(path, &status, 0);
    else
        note_failure(path, errno);
    unlock(cause);
}

void trace_resolved(const char *path, const char *real)
{
    int cause = errno;
    if (!lock_for_path(path))
        return;
    char absolute[PATH_MAX];
    struct dependency *dependency = record_find(path);
    if (dependency && path_absolute(absolute, path)) {
        uint64_t digest = real_path_digest(span_of(absolute), span_of(real));
        uint64_t earlier = dependency->details.real_path;
        if (earlier != REAL_PATH_UNKNOWN && earlier != digest)
            record_change(path);
        dependency->details.real_path = digest;
    }
    unlock(cause);
}

/* Unless writes are forbidden, a library may write wherever the caller could. trace_opened() then
 * keeps the result from being stored. */
bool trace_permits_write(const char *path)
{
    if (!forbids_writes || !path || is_install_lock(path) || !lock_for_path(path))
        return true;
    record_handback_reason(xformat("a prediction may not write %s", path));
    unlock(EROFS);
    return false;
}

/* The loader does not look for a library that is already loaded. If the call does load a library,
 * trace_end() notices. */
void trace_library(const char *path)
{
    if (!loaded_named(path, &(struct loaded){0}))
        trace_touched(path);
}

/* ---- Calls that keep a result from being stored. ---- */

/* A call from the worker's own code does not count: the worker traces the programs that it
 * starts. */
static bool is_worker_code(const void *address)
{
    extern const char __executable_start[], etext[];
    return (uintptr_t)address >= (uintptr_t)__executable_start &&
           (uintptr_t)address < (uintptr_t)etext;
}

void trace_untraceable(const char *function, const void *caller)
{
    int cause = errno;
    if (is_worker_code(caller) || !lock_if_recording())
        return;
    record_unstored_reason(xformat("the compiler calls %s, which cannot be traced", function));
    unlock(cause);
}

void trace_clock_read(const void *caller)
{
    int cause = errno;
    if (is_worker_code(caller) || !lock_if_recording())
        return;
    record_unstored_reason(xformat("it uses the date or time"));
    record_current()->mentions |= MENTIONS_TIME;
    unlock(cause);
}
