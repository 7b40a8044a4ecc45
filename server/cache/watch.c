#include "server/cache/watch.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <unistd.h>
#include <uv.h>

#include "common/files.h"
#include "common/hash.h"
#include "server/base/alloc.h"
#include "server/base/log.h"
#include "server/base/task.h"
#include "server/cache/open_files.h"

enum {
    SLOT_COUNT = 1 << 23,
    MOMENT_COUNT = 1 << 17, /* many slots share each moment */
    SELF_EVENTS = IN_ATTRIB | IN_DELETE_SELF | IN_MOVE_SELF | IN_DONT_FOLLOW | IN_MASK_ADD,
    DIRECTORY_EVENTS = SELF_EVENTS | IN_CREATE | IN_DELETE | IN_MOVE | IN_ONLYDIR,
    FILE_EVENTS = SELF_EVENTS | IN_MODIFY | IN_CLOSE_WRITE,
    OPEN_EVENTS = IN_OPEN | IN_CLOSE_NOWRITE, /* see open_files.h */
    /* A compile opens hundreds of headers. Between requests, the event queue is read only to
       prevent an overflow, with this many milliseconds between reads. */
    READING_PAUSE = 10,
};

static struct {
    int inotify;
    int mounts;
    uv_poll_t *poll;
    uv_timer_t pause;
    long budget;
    atomic_int highest; /* descriptors count up from 1, so this many watches were ever added */
    atomic_int removed;
    moment all_changed;      /* the queue overflowed, or something was mounted or unmounted */
    moment followed_changed; /* the last event on a slot that is followed */
} watch = {.inotify = -1, .mounts = -1};

/* Closing an inotify instance waits for the kernel to free the watches, so the pool does that. */
struct closing {
    struct task task;
    int fd;
};

static moment changed[MOMENT_COUNT];
static uint8_t followed[SLOT_COUNT / 8]; /* a bit for each slot */

uint32_t watch_slot(int descriptor, struct span name)
{
    uint64_t hash = hash_bytes(HASH_SEED, (struct span){(char *)&descriptor, sizeof descriptor});
    /* In a case-folding directory, creating X.h makes x.h exist. */
    for (size_t i = 0; i < name.size; i++)
        hash = hash_byte(hash, (unsigned char)tolower((unsigned char)name.data[i]));
    return (uint32_t)(hash ^ hash >> 32) % SLOT_COUNT;
}

static void mark(uint32_t slot, moment now)
{
    changed[slot % MOMENT_COUNT] = now;
    if (followed[slot / 8] & 1U << slot % 8)
        watch.followed_changed = now;
}

void watch_assume_all_changed(void)
{
    watch.all_changed = watch.followed_changed = moment_next();
}

static void take_event(const struct inotify_event *event, moment now)
{
    if (event->mask & IN_Q_OVERFLOW)
        watch_assume_all_changed();
    if (event->mask & IN_IGNORED)
        watch.removed++;
    const char *step = STEP_SELF;
    if (event->len)
        step = event->name;
    uint32_t slot = watch_slot(event->wd, span_of(step));
    if (event->mask & IN_OPEN && !open_files_note_open(slot))
        watch_assume_all_changed();
    if (event->mask & IN_CLOSE)
        open_files_note_close(slot);
    if (!(event->mask & OPEN_EVENTS))
        mark(slot, now);
    if (event->mask & (IN_CREATE | IN_DELETE | IN_MOVE))
        mark(watch_slot(event->wd, span_of(STEP_LISTING)), now);
}

static void mark_open_file(uint32_t slot)
{
    mark(slot, moment_next());
}

static void read_events(void)
{
    _Alignas(struct inotify_event) char events[64 * 1024];
    ssize_t size;
    /* Room left over means that the queue was emptied. Waiting for EAGAIN instead would let a busy
     * directory hold the loop for ever. */
    do {
        size = TEMP_FAILURE_RETRY(read(watch.inotify, events, sizeof events));
        moment now = moment_next();
        for (ssize_t at = 0; at < size;) {
            const struct inotify_event *event = (const void *)(events + at);
            take_event(event, now);
            at += (ssize_t)(sizeof *event + event->len);
        }
    } while (size > (ssize_t)(sizeof events - sizeof(struct inotify_event) - NAME_MAX - 1));
    if (size < 0 && errno != EAGAIN)
        watch_assume_all_changed();
}

void watch_drain(void)
{
    if (!watch_is_open())
        return;
    struct pollfd sources[] = {{watch.inotify, POLLIN, 0}, {watch.mounts, POLLPRI, 0}};
    if (TEMP_FAILURE_RETRY(poll(sources, COUNT_OF(sources), 0)) < 0 || sources[1].revents)
        watch_assume_all_changed();
    if (sources[0].revents)
        read_events();
    open_files_flush(mark_open_file);
}

static void on_readable(uv_poll_t *poll, int status, int events);

static void on_pause_over(uv_timer_t *timer)
{
    (void)timer;
    uv_poll_start(watch.poll, UV_READABLE, on_readable);
}

static void on_readable(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    read_events();
    uv_poll_stop(poll);
    uv_timer_start(&watch.pause, on_pause_over, READING_PAUSE, 0);
}

/* The limit is for all of a user's programs together, so leave half to the others. */
static long find_budget(void)
{
    struct buffer text = {0};
    long limit = 8192; /* the kernel's traditional default */
    if (file_read("/proc/sys/fs/inotify/max_user_watches", &text))
        limit = strtol(text.data, NULL, 10);
    buffer_free(&text);
    return limit / 2;
}

static void close_descriptors(void)
{
    if (watch.inotify >= 0)
        close(watch.inotify);
    if (watch.mounts >= 0)
        close(watch.mounts);
    watch.inotify = watch.mounts = -1;
}

static void start_polling(void)
{
    watch.poll = NEW(uv_poll_t);
    if (uv_poll_init(uv_default_loop(), watch.poll, watch.inotify) != 0)
        out_of_memory();
    uv_poll_start(watch.poll, UV_READABLE, on_readable);
    uv_unref((uv_handle_t *)watch.poll);
}

void watch_open(void)
{
    watch.budget = find_budget();
    watch.inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (watch.inotify >= 0)
        watch.mounts = open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC);
    if (watch.mounts < 0) {
        log_line("cannot watch files (%s); every hit will check its headers", strerror(errno));
        close_descriptors();
        return;
    }
    uv_timer_init(uv_default_loop(), &watch.pause);
    uv_unref((uv_handle_t *)&watch.pause);
    start_polling();
}

static void close_instance(struct task *task)
{
    close(((struct closing *)task)->fd);
}

void watch_release_all(void)
{
    if (!watch_count())
        return;
    int fresh = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (fresh < 0)
        return;
    watch_drain();
    uv_close((uv_handle_t *)watch.poll, handle_free);
    struct closing *closing = NEW(struct closing);
    closing->fd = watch.inotify;
    task_on_pool(&closing->task, close_instance, task_free);
    watch.inotify = fresh;
    watch.highest = watch.removed = 0;
    memset(followed, 0, sizeof followed);
    watch_assume_all_changed();
    start_polling();
}

void watch_close(void)
{
    if (watch_is_open()) {
        uv_close((uv_handle_t *)watch.poll, handle_free);
        uv_close((uv_handle_t *)&watch.pause, NULL);
    }
    close_descriptors();
}

bool watch_is_open(void)
{
    return watch.inotify >= 0;
}

unsigned watch_count(void)
{
    int count = watch.highest - watch.removed;
    if (count < 0)
        return 0;
    return (unsigned)count;
}

bool watch_is_full(void)
{
    return watch_count() >= watch.budget;
}

int watch_add(const char *path, enum watch_kind kind)
{
    static const uint32_t events[] = {[WATCH_FILE] = FILE_EVENTS,
                                      [WATCH_DIRECTORY] = DIRECTORY_EVENTS,
                                      [WATCH_FILE_AND_OPENS] = FILE_EVENTS | OPEN_EVENTS};
    if (!watch_is_open() || watch_is_full())
        return -1;
    int descriptor = inotify_add_watch(watch.inotify, path, events[kind]);
    int highest = watch.highest;
    while (descriptor > highest &&
           !atomic_compare_exchange_weak(&watch.highest, &highest, descriptor))
        continue;
    return descriptor;
}

void watch_follow(const struct path_resolution *resolution)
{
    for (uint32_t i = 0; i < resolution->count; i++)
        followed[resolution->slots[i] / 8] |= (uint8_t)(1U << resolution->slots[i] % 8);
}

bool watch_path_quiet_since(const struct path_resolution *resolution, moment then)
{
    for (uint32_t i = 0; i < resolution->count; i++)
        if (changed[resolution->slots[i] % MOMENT_COUNT] > then)
            return false;
    return watch.all_changed < then;
}

bool watch_end_touched_since(const struct path_resolution *resolution, moment then)
{
    return changed[watch_end_slot(resolution) % MOMENT_COUNT] > then;
}

bool watch_quiet_since(moment then)
{
    return watch.followed_changed < then;
}
