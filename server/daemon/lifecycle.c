#include "server/daemon/lifecycle.h"

#include <assert.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/files.h"
#include "common/settings.h"
#include "server/base/log.h"
#include "server/base/task.h"
#include "server/cache/counters.h"
#include "server/cache/database.h"
#include "server/cache/index.h"
#include "server/cache/repair.h"
#include "server/cache/watch.h"
#include "server/daemon/activity.h"
#include "server/daemon/adopter.h"
#include "server/daemon/ahead/observer.h"
#include "server/daemon/collect.h"
#include "server/daemon/condemn.h"
#include "server/daemon/config.h"
#include "server/daemon/container.h"
#include "server/daemon/daemon_lock.h"
#include "server/daemon/early_daemon.h"
#include "server/daemon/listener.h"
#include "server/daemon/priority.h"
#include "server/daemon/request/client_request.h"
#include "server/daemon/request/pending_request.h"
#include "server/daemon/resources.h"
#include "server/daemon/verify.h"
#include "server/jobs/compiled_ahead.h"
#include "server/jobs/scheduler.h"
#include "server/runners/backoff.h"
#include "server/runners/memory_gate.h"
#include "server/share/node_lease.h"
#include "server/share/open_bundles.h"
#include "server/share/remote.h"
#include "server/snapshot/spot_check.h"
#include "server/snapshot/trust.h"
#include "server/toolchain/worker_child.h"

enum {
    TICK_MILLISECONDS = 500,
    /* Bytes of results and manifests to keep in memory, while busy and while quiet. */
    INDEX_LIMIT = 64 << 20,
    QUIET_INDEX_LIMIT = 8 << 20,
    /* Unanswered requests take their memory out of INDEX_LIMIT, up to this many bytes. */
    LENT_TO_REQUESTS = 48 << 20,
};

#define QUIET_AFTER (10 * SECOND)
/* How long a client that is slow to read its last reply can delay the exit. */
#define FLUSH_TIME_LIMIT (5 * SECOND)
#define CONTAINER_GRACE SECOND
#define LONGEST_BETWEEN_REVIEWS (30 * SECOND)

/* A regular check of whether a new daemon could use a database that this daemon cannot, as after
 * the file has been replaced or a full disk has been emptied. */
struct review {
    struct task task;
    bool superseded;
};

/* The daemon goes through these states in order, and never back. */
enum daemon_state {
    SERVING,
    DRAINING, /* finishing its requests, answering new hits and holding new misses */
    CLOSING,  /* the clients have gone, and the loop ends when the last task does */
};

static struct {
    enum daemon_state state;
    uv_timer_t tick;
    uv_check_t after_events;
    uv_signal_t signals[2];
    int64_t started;
    int64_t last_busy;
    bool quiet;
    int64_t next_review; /* NEVER while a review is under way */
    bool superseded;
    const char *reason_to_stop; /* see lifecycle_stop_when_free(); or NULL */
    int cache; /* the cache directory, held open to notice if it is replaced; or -1 */
} life = {.cache = -1};

/* Saves what is gathered in memory and could be lost without harm. */
static void save_soft_state(void)
{
    index_save_uses();
    counters_save();
    path_table_save();
}

/* Uploads to a remote cache can delay the exit by minutes. The workers have gone by now, so the
 * next daemon may take over the socket and the temporary files. */
static void on_closing_tick(uv_timer_t *timer)
{
    (void)timer;
    daemon_lock_yield();
    connections_beat_until_exit();
}

static void close_down(void)
{
    assert(life.state == DRAINING);
    life.state = CLOSING;
    listener_close();
    connections_close();
    save_soft_state();
    worker_children_kill(); /* no request is waiting for these compiles */
    parents_kill();
    toolchains_retire_idle(NEVER);
    uv_timer_start(&life.tick, on_closing_tick, TICK_MILLISECONDS / 2, TICK_MILLISECONDS / 2);
    uv_unref((uv_handle_t *)&life.tick);
}

static bool is_busy(void)
{
    return client_requests_active() || scheduler_running() || activity_is_under_way();
}

static void review(struct task *task)
{
    ((struct review *)task)->superseded = db_is_superseded();
}

static void on_reviewed(struct task *task)
{
    /* A review may be a write to a file server, by every node of a cluster, so reviews back off. */
    int64_t wait = 0;
    if (db_trouble() || !config.places.cache_is_local)
        wait = lifecycle_uptime() / 8;
    life.next_review = clock_now() + deadline_earlier(wait, LONGEST_BETWEEN_REVIEWS);
    life.superseded = ((struct review *)task)->superseded;
    free(task);
}

static void start_review(void)
{
    life.next_review = NEVER;
    task_on_database(&NEW(struct review)->task, review, on_reviewed);
}

/* Runs after each turn of the loop. */
static void on_after_events(uv_check_t *check)
{
    (void)check;
    notices_read();
    index_trim(INDEX_LIMIT - MIN(connections_request_bytes(), LENT_TO_REQUESTS));
    listener_admit();
    verify_repair_if_damaged();
    /* A job or a container may be killed as soon as its last program ends. */
    if (!config.places.uses_host_socket && !connections_count())
        counters_save();
    if (!connections_count())
        observer_note_no_clients();
    if (config.bundles_only && !connections_count())
        lifecycle_stop("its client has gone");
    const char *wrong_guess = early_daemon_reason_to_stop(connections_count() > 0);
    if (wrong_guess)
        lifecycle_stop(wrong_guess);
    if (life.superseded && !is_busy()) /* so that no miss is held behind a long compile */
        lifecycle_stop("the next daemon can use the database, and this one cannot");
    if (life.reason_to_stop && !is_busy())
        lifecycle_stop(life.reason_to_stop);
    if (life.state == DRAINING && !is_busy() &&
        (!connections_have_unsent() || clock_now() - life.last_busy > FLUSH_TIME_LIMIT))
        close_down();
}

static bool container_has_ended(int64_t idle)
{
    return config.spawned && config.places.in_container && config.idle_timeout &&
           idle >= CONTAINER_GRACE && !connections_count() && container_seems_empty();
}

static bool holds_up_adopter(int64_t now)
{
    return config.detached && !config.bundles_only && config.idle_timeout &&
           adopter_is_waiting(now);
}

static void check_files(int64_t now)
{
    struct error error;
    if (life.cache >= 0 && !file_is_at(life.cache, config.places.cache)) {
        daemon_lock_yield();
        lifecycle_stop("its directory has gone");
    } else if (!resources_check_descriptors(&error)) { /* prlimit can lower the limit */
        lifecycle_stop(error.text);
    } else if (!daemon_lock_keep() || !listener_check()) {
        lifecycle_stop("it has lost its socket");
    } else if (now >= life.next_review) {
        start_review();
    }
}

/* Gives memory back, and more of it when the daemon has just become quiet. */
static void trim_memory(int64_t now)
{
    bool quiet = now - life.last_busy > QUIET_AFTER;
    bool has_become_quiet = quiet && !life.quiet;
    life.quiet = quiet;
    if (has_become_quiet) {
        index_trim(QUIET_INDEX_LIMIT);
        open_bundles_tidy();
        remotes_rest();
        if (watch_is_full()) /* perhaps of paths that no request will name again */
            path_table_release_watches();
    }
    path_table_trim(checked_manifests_path_count());
    if (has_become_quiet)
        malloc_trim(0);

    int64_t idle_since = INT64_MIN;
    if (config.idle_timeout) {
        idle_since = now - config.idle_timeout;
        toolchains_retire_idle(idle_since);
    }
    snapshots_trim(idle_since);
}

static void on_tick(uv_timer_t *timer)
{
    (void)timer;
    int64_t now = clock_now();
    if (activity_take() || is_busy() || (life.state == SERVING && remotes_are_uploading()))
        life.last_busy = now;

    log_trim();
    connections_beat();
    listener_beat();
    priority_refresh();
    parents_continue();
    pending_requests_expire();
    scheduler_tick(config.job_grace);
    save_soft_state();
    trim_memory(now);

    if (config.idle_timeout && now - life.last_busy >= config.idle_timeout)
        lifecycle_stop("idle");
    else if (life.state == SERVING && container_has_ended(now - life.last_busy))
        lifecycle_stop("its container has ended");
    else if (life.state == SERVING && holds_up_adopter(now) && !client_requests_active())
        lifecycle_stop("its parent process is waiting for it to exit");
    else if (life.state == SERVING && !config.bundles_only)
        check_files(now);
}

static void on_signal(uv_signal_t *handle, int number)
{
    (void)handle;
    if (life.state == DRAINING && number == SIGINT)
        close_down();
    lifecycle_stop(strsignal(number));
}

void lifecycle_stop(const char *reason)
{
    if (life.state != SERVING)
        return;
    log_line("stopping: %s", reason);
    life.state = DRAINING;
    life.last_busy = clock_now();
    client_requests_drain();
    scheduler_drain();
    observer_stop(config.remote.timeout);
    uv_timer_start(&life.tick, on_tick, 1, TICK_MILLISECONDS); /* turns the loop once more */
}

void lifecycle_stop_when_free(const char *reason)
{
    life.reason_to_stop = reason;
    if (!is_busy())
        lifecycle_stop(reason);
}

static void finish_repair(struct task *task)
{
    (void)task;
    repair_database();
}

static void start_handles(void)
{
    static const int numbers[] = {SIGTERM, SIGINT};
    uv_loop_t *loop = uv_default_loop();
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        uv_signal_init(loop, &life.signals[i]);
        uv_signal_start(&life.signals[i], on_signal, numbers[i]);
        uv_unref((uv_handle_t *)&life.signals[i]);
    }
    uv_timer_init(loop, &life.tick);
    uv_timer_start(&life.tick, on_tick, TICK_MILLISECONDS, TICK_MILLISECONDS);
    uv_check_init(loop, &life.after_events);
    uv_check_start(&life.after_events, on_after_events);
    uv_unref((uv_handle_t *)&life.after_events);
}

static void clear_up(struct task *task)
{
    (void)task;
    dead_daemons_clear_up();
}

static bool open_files(struct error *error)
{
    if (!listener_open(error))
        return false;
    /* The loop must not wait for a network file system. */
    if (config.places.cache_is_local)
        life.cache = open(config.places.cache, O_PATH | O_CLOEXEC);
    db_open(config.places.cache, config.places.cache_is_local, config.max_size);
    config.max_size = db_settle_size_limit(setting_text(SETTING_MAX_SIZE), DEFAULT_MAX_SIZE);
    counters_open();
    /* In this order, a broken compiler that another daemon finds meanwhile is either in the stored
     * trust or in a new notice. */
    notices_open(config.places.cache, act_on_notice);
    trust_open();
    task_on_database(NEW(struct task), finish_repair, task_free);
    if (!config.early) /* see early_daemon.h */
        collect_to_limit();
    task_on_pool(NEW(struct task), clear_up, task_free);
    node_leases_open(config.places.cache);
    if (config.watch)
        watch_open();
    return true;
}

static void open_for_bundles(void)
{
    db_open_in_memory(config.max_size);
    notices_open(NULL, act_on_notice);
    client_requests_keep_to_bundles();
    connection_adopt(PASSED_FD);
}

bool lifecycle_open(struct error *error)
{
    /* By default, malloc() raises this threshold to the size of the largest block freed, and then
     * never gives such blocks back. */
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    life.started = life.last_busy = clock_now();
    start_handles();
    tasks_open();
    if (config.bundles_only)
        open_for_bundles();
    else if (!open_files(error))
        return false;
    path_table_open(config.immutable);
    parents_open(&(struct parent_settings){config.worker, config.places.scratch, config.job_memory,
                                           snapshots_forget});
    worker_children_open(config.job_timeout);
    remotes_open(&config.remote);
    snapshots_open(&(struct snapshot_settings){config.snapshot_size, resources_can_spare,
                                               config.places.cache});
    spot_checks_open(config.snapshot_check);
    memory_gate_open(resources_can_spare);
    scheduler_open(config.jobs, config.job_timeout, resources_can_spare);
    if (!config.bundles_only)
        observer_open(config.places.cache, config.jobs);
    if (config.early)
        connection_adopt(PASSED_FD);
    return true;
}

static void close_handle(uv_handle_t *handle, void *unused)
{
    (void)unused;
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

void lifecycle_run(void)
{
    uv_loop_t *loop = uv_default_loop();
    log_line("warmjit %s is serving %s with %u jobs", WARMJIT_VERSION, config.places.cache,
             config.jobs);
    priority_refresh();
    uv_run(loop, UV_RUN_DEFAULT);
    assert(life.state == CLOSING);
    /* The last tasks and jobs may have added to the counters. */
    save_soft_state();
    compiled_ahead_forget_all();
    uv_run(loop, UV_RUN_DEFAULT);

    parents_close();
    index_trim(0);
    path_table_close();
    spot_checks_close();
    families_forget_all();
    trust_close();
    backoff_forget_all();
    watch_close();
    open_bundles_close();
    bool stuck = !remotes_close() || !observer_close();
    tasks_close();
    notices_close();
    db_close();
    daemon_lock_release();
    if (stuck) /* a thread is blocked on a remote cache or a history, and cannot be joined */
        _exit(EXIT_SUCCESS);
    /* Closing the signal handles brings back the default action, and a second SIGTERM is common. */
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    uv_walk(loop, close_handle, NULL);
    uv_run(loop, UV_RUN_DEFAULT);
    if (uv_loop_close(loop) != 0)
        log_line("the loop did not close");
}

bool lifecycle_is_stopping(void)
{
    return life.state != SERVING;
}

int64_t lifecycle_uptime(void)
{
    return clock_now() - life.started;
}
