#include "server/history/archive.h"

#include <unistd.h>

#include "common/clock.h"
#include "common/histories.h"
#include "server/base/task.h"
#include "server/history/directory.h"

/* A place that has this many tasks to do is too slow, and is given no more. */
enum { BACKLOG_LIMIT = 16 };

/* The ranks of a job ask the shared directory once between them, if they start within this time. */
#define FETCH_LIFETIME SECOND

struct place {
    struct work_queue *thread; /* NULL until the first task */
    size_t backlog;
};

/* The first member of each kind of task. */
struct place_task {
    struct task task;
    struct place *place;
    task_step *done;
};

static struct {
    const char *cache;
    struct place local;
    struct place shared;
    uv_timer_t patience;

    struct history_files catalog; /* of the cache directory */
    moment listed;                /* when the catalog's listing began */
    moment changed;               /* when this daemon last changed the directory */
    /* The history that has just been loaded, while the searches that waited for it are woken. */
    const struct loading *loaded;
    bool is_reading; /* a listing or a load is under way */
    struct waitlist readers;

    struct digest fetch_id; /* of the latest fetch from a shared directory */
    int64_t fetch_ended;    /* NEVER while that fetch is under way */
    struct waitlist fetchers;
} archive;

/* ---- Tasks. ---- */

static void on_task_done(struct task *task)
{
    struct place_task *own = (struct place_task *)task;
    own->place->backlog--;
    own->done(task);
    free(task);
}

/* Frees `task` after calling `done`. */
static void submit(struct place *place, struct place_task *task, task_step *work, task_step *done)
{
    if (!place->thread)
        place->thread = work_queue_open();
    task->place = place;
    task->done = done;
    place->backlog++;
    task_on_queue(place->thread, &task->task, work, on_task_done);
}

static void outdate_catalog(struct task *task)
{
    (void)task;
    archive.changed = moment_next();
}

static bool may_have_shared_directory(const struct sharing *sharing)
{
    return (sharing->remote.size || sharing->home_store.size) &&
           archive.shared.backlog < BACKLOG_LIMIT;
}

/* ---- Listing and loading, one task at a time. ---- */

struct listing {
    struct place_task task;
    moment began;
    struct history_files files;
};

struct loading {
    struct place_task task;
    struct history_file file; /* without a head */
    struct history *history;
};

static void list_histories(struct task *task)
{
    int directory = history_directory_open(archive.cache, false);
    if (directory < 0)
        return;
    ((struct listing *)task)->files = history_directory_list(directory);
    close(directory);
}

static void on_listed(struct task *task)
{
    struct listing *listing = (struct listing *)task;
    history_files_free(&archive.catalog);
    archive.catalog = listing->files;
    archive.listed = listing->began;
    archive.is_reading = false;
    waitlist_wake(&archive.readers);
}

static void load_history(struct task *task)
{
    struct loading *loading = (struct loading *)task;
    int directory = history_directory_open(archive.cache, false);
    if (directory < 0)
        return;
    loading->history = history_directory_load(directory, loading->file.name);
    close(directory);
}

static void on_loaded(struct task *task)
{
    struct loading *loading = (struct loading *)task;
    ARRAY_FOREACH (struct history_file, file, &archive.catalog)
        if (!loading->history && strcmp(file->name, loading->file.name) == 0)
            ARRAY_FREE(&file->head.fingerprints);
    archive.is_reading = false;
    archive.loaded = loading;
    waitlist_wake(&archive.readers);
    archive.loaded = NULL;
    release(loading->history);
}

/* Parks `search` until `file` has been loaded, or for NULL until the catalog has been renewed. A
 * search that finds other work under way waits for that, and then asks again. */
static void read_and_wait(struct history_search *search, const struct history_file *file)
{
    waitlist_park(&archive.readers, &search->waiter, NULL);
    if (archive.is_reading)
        return;
    archive.is_reading = true;
    if (file) {
        struct loading *loading = NEW(struct loading);
        strcpy(loading->file.name, file->name);
        submit(&archive.local, &loading->task, load_history, on_loaded);
    } else {
        struct listing *listing = NEW(struct listing);
        listing->began = moment_next();
        submit(&archive.local, &listing->task, list_histories, on_listed);
    }
}

/* ---- Fetching from a shared directory. ---- */

struct fetch {
    struct place_task task;
    struct packet *packet;
    struct sharing sharing;
    fingerprint first;
};

static void fetch_histories(struct task *task)
{
    const struct fetch *fetch = (struct fetch *)task;
    int from = history_directory_open_shared(&fetch->sharing, false);
    if (from < 0)
        return;
    int to = history_directory_open(archive.cache, true);
    if (to >= 0) {
        history_directory_copy(from, to, fetch->first);
        close(to);
    }
    close(from);
}

static void on_fetched(struct task *task)
{
    release(((struct fetch *)task)->packet);
    archive.changed = moment_next();
    archive.fetch_ended = clock_now();
    waitlist_wake(&archive.fetchers);
}

static void fetch_and_wait(struct history_search *search, const struct sharing *sharing,
                           struct packet *packet)
{
    struct hasher hasher;
    hasher_begin(&hasher);
    hasher_field(&hasher, 'r', sharing->remote);
    hasher_field(&hasher, 'h', sharing->home_store);
    hasher_add(&hasher, (struct span){(const char *)&search->first, sizeof search->first});
    struct digest id = hasher_end(&hasher);
    bool is_same = digest_equal(&id, &archive.fetch_id);
    if (archive.fetch_ended == NEVER) {
        search->has_asked_shared = is_same;
        waitlist_park(&archive.fetchers, &search->waiter, NULL);
        return;
    }
    search->has_asked_shared = true;
    if (is_same && clock_now() - archive.fetch_ended < FETCH_LIFETIME)
        return;
    struct fetch *fetch = NEW(struct fetch);
    *fetch = (struct fetch){.packet = retain(packet), .sharing = *sharing, .first = search->first};
    archive.fetch_id = id;
    archive.fetch_ended = NEVER;
    waitlist_park(&archive.fetchers, &search->waiter, NULL);
    submit(&archive.shared, &fetch->task, fetch_histories, on_fetched);
}

/* ---- Finding a history. ---- */

static const struct history_file *choose_file(struct fingerprints recent)
{
    const struct history_file *best = NULL;
    size_t best_score = 0;
    ARRAY_FOREACH (const struct history_file, file, &archive.catalog) {
        struct fingerprints known = head_fingerprints(&file->head);
        if (!fingerprints_include(known, recent.items[recent.count - 1]))
            continue;
        size_t score = 0;
        for (size_t i = 0; i < recent.count; i++)
            if (fingerprints_include(known, recent.items[i]))
                score++;
        if (score > best_score) {
            best = file;
            best_score = score;
        }
    }
    return best;
}

struct history *archive_find(struct history_search *search, struct fingerprints recent,
                             const struct sharing *sharing, struct packet *packet)
{
    waiter_cancel(&search->waiter);
    const struct history_file *file = choose_file(recent);
    if (file && archive.loaded && strcmp(file->name, archive.loaded->file.name) == 0)
        return retain(archive.loaded->history);
    if (archive.listed < search->began || archive.listed < archive.changed)
        read_and_wait(search, NULL);
    else if (file)
        read_and_wait(search, file);
    else if (!search->has_asked_shared && may_have_shared_directory(sharing))
        fetch_and_wait(search, sharing, packet);
    return NULL;
}

/* ---- Saving. ---- */

/* A draft that both places' threads read. */
struct shared_draft {
    struct refcount refcount;
    struct history_draft draft;
};

struct saving {
    struct place_task task;
    struct shared_draft *held;
};

static void destroy_draft(struct refcount *refcount)
{
    struct history_draft *draft = &((struct shared_draft *)refcount)->draft;
    ARRAY_FOREACH (struct past_request, past, &draft->requests)
        past_request_free(past);
    ARRAY_FREE(&draft->requests);
    ARRAY_FREE(&draft->head.fingerprints);
    free(refcount);
}

static const struct sharing *sharing_of(const struct history_draft *draft)
{
    return &draft->requests.items[draft->requests.count - 1].request.sharing;
}

static void save_history(struct task *task)
{
    const struct saving *saving = (struct saving *)task;
    const struct history_draft *draft = &saving->held->draft;
    int directory;
    if (saving->task.place == &archive.local)
        directory = history_directory_open(archive.cache, true);
    else
        directory = history_directory_open_shared(sharing_of(draft), true);
    if (directory < 0)
        return;
    history_directory_store(directory, &draft->head, draft->requests.items, draft->is_partial);
    close(directory);
}

static void on_saved(struct task *task)
{
    release(((struct saving *)task)->held);
}

static void save_in(struct place *place, struct shared_draft *held)
{
    struct saving *saving = NEW(struct saving);
    saving->held = retain(held);
    submit(place, &saving->task, save_history, on_saved);
}

static bool may_be_shared(const struct history_draft *draft)
{
    ARRAY_FOREACH (const struct past_request, past, &draft->requests)
        if (!may_have_shared_directory(&past->request.sharing) ||
            past->request.sharing.remote_read_only)
            return false;
    return true;
}

void archive_save(struct history_draft *draft)
{
    struct shared_draft *held = NEW(struct shared_draft);
    *held = (struct shared_draft){{1, destroy_draft}, *draft};
    if (archive.local.backlog < BACKLOG_LIMIT)
        save_in(&archive.local, held);
    if (may_be_shared(draft))
        save_in(&archive.shared, held);
    archive.changed = moment_next(); /* the next listing comes after the save */
    release(held);
}

/* ---- The archive as a whole. ---- */

static void remove_histories(struct task *task)
{
    (void)task;
    histories_remove(archive.cache);
}

void archive_clear(void)
{
    history_files_free(&archive.catalog);
    submit(&archive.local, NEW(struct place_task), remove_histories, outdate_catalog);
}

void archive_open(const char *cache)
{
    archive.cache = cache;
    TAILQ_INIT(&archive.readers);
    TAILQ_INIT(&archive.fetchers);
    uv_timer_init(uv_default_loop(), &archive.patience);
    uv_unref((uv_handle_t *)&archive.patience);
}

static void abandon_threads(uv_timer_t *timer)
{
    (void)timer;
    if (archive.local.thread)
        work_queue_abandon(archive.local.thread);
    if (archive.shared.thread)
        work_queue_abandon(archive.shared.thread);
}

void archive_drain(int64_t timeout)
{
    uv_timer_start(&archive.patience, abandon_threads, (uint64_t)(timeout / MILLISECOND), 0);
}

bool archive_close(void)
{
    if (archive.local.backlog || archive.shared.backlog)
        return false;
    work_queue_close(archive.local.thread);
    work_queue_close(archive.shared.thread);
    history_files_free(&archive.catalog);
    return true;
}
