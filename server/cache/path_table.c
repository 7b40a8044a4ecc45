#include "server/cache/path_table.h"

#include <assert.h>
#include <stdlib.h>

#include "common/files.h"
#include "common/path_list.h"
#include "server/base/alloc.h"
#include "server/base/task.h"
#include "server/cache/counters.h"
#include "server/cache/database.h"
#include "server/cache/open_files.h"
#include "server/cache/path_resolution.h"
#include "server/cache/saved_digests.h"

/* How many paths the table may have beyond the paths that manifests name. */
enum { SPARE_LIMIT = 100000 };
/* A check on a file server is mostly waiting, so a large round is cut into slices for several
 * threads. The limit leaves a thread of the pool free for other work. */
enum { SLICE_LIMIT = 3, SMALLEST_SLICE = 64 };

struct known_path {
    struct table_entry entry;
    struct path_state state;
    moment checked;                     /* just before `state` was taken; 0 if never */
    struct path_resolution *resolution; /* NULL if the path is not watched */
    struct round *round; /* the round that is checking the path, which pins this struct */
    bool wants_digest;
    bool immutable;
    char path[];
};

/* One path of a round. The pool's threads write only here, and read only `path` and `immutable` of
 * the known path. */
struct check {
    struct known_path *known;
    bool hash;
    bool recall;  /* ask the database for an earlier path state */
    bool unsaved; /* the database lacks this digest */
    moment began;
    struct path_state state;
    struct path_resolution *resolution;
};

/* One thread's share of a round. */
struct slice {
    struct task task;
    struct round *round;
    struct check *checks;
    size_t count;
};

struct round {
    struct task task;
    struct slice slices[SLICE_LIMIT];
    size_t unfinished;
    ARRAY(struct check) checks;
    bool recalls; /* some check asks the database for an earlier state */
    moment began;
    struct waitlist waiters;
};

static struct table paths;
static uint64_t rounds_sent;
static uint64_t rounds_finished;
static bool releasing;                   /* the watches are to go once no round is under way */
static struct buffer immutable_prefixes; /* each ends with a NUL */
static moment immutable_since;           /* an earlier check of an immutable path is void */

static bool is_immutable(struct span path)
{
    for (struct span rest = xspan(&immutable_prefixes); rest.size;) {
        struct span prefix = span_cut(&rest, '\0');
        if (prefix.size && path_is_under(path, prefix) && !span_contains(path, "/../"))
            return true;
    }
    return false;
}

static struct known_path *find_or_add(struct span path)
{
    struct known_path *known = table_find(&paths, path);
    if (!known) {
        known = xcalloc(sizeof *known + path.size + 1, 1);
        memcpy(known->path, path.data, path.size);
        known->immutable = is_immutable(path);
        table_add(&paths, known, (struct span){known->path, path.size});
    }
    return known;
}

static void remove_idle(void)
{
    TABLE_FOREACH (struct known_path, known, &paths) {
        if (known->round)
            continue;
        table_remove(&paths, known);
        free(known->resolution);
        free(known);
    }
}

static bool same_content(const struct path_state *a, const struct path_state *b)
{
    return a->settled && b->settled && stamp_equal(&a->stamp, &b->stamp) && a->mount == b->mount &&
           digest_equal(&a->digest, &b->digest);
}

const struct path_state *path_table_get(struct span path, bool hashed, moment arrived,
                                        moment *until)
{
    const struct known_path *known = table_find(&paths, path);
    if (!known || !known->checked)
        return NULL;
    const struct path_state *state = &known->state;
    if (hashed && !state->hashed && (state->kind == PATH_FILE || state->kind == PATH_DIRECTORY))
        return NULL;
    /* A failed check may have had a passing cause, such as too many open files. */
    if (state->kind != PATH_OTHER &&
        ((known->immutable && known->checked > immutable_since) ||
         (known->resolution && watch_path_quiet_since(known->resolution, known->checked))))
        return state;
    if (known->checked < *until)
        *until = known->checked;
    if (known->checked > arrived)
        return state;
    return NULL;
}

void path_query_add(struct path_query *query, struct span path, bool hashed)
{
    struct known_path *known = find_or_add(path);
    if (hashed)
        known->wants_digest = true;
    if (known->round) {
        if (known->round != query->own)
            query->other = known->round;
        return;
    }
    if (!query->own) {
        query->own = NEW(struct round);
        TAILQ_INIT(&query->own->waiters);
    }
    struct check check = {known, known->wants_digest, .state = known->state};
    check.recall = check.hash && !known->checked && !known->state.hashed;
    if (known->resolution && watch_end_touched_since(known->resolution, known->checked))
        check.state.settled = false;
    known->round = query->own;
    if (check.recall)
        known->round->recalls = true;
    XARRAY_PUSH(&known->round->checks, check);
}

static void recall_digests(struct task *task)
{
    db_begin_reading();
    ARRAY_FOREACH (struct check, check, &((struct round *)task)->checks)
        if (check->recall)
            saved_digests_read(check->known->path, &check->state);
    db_commit();
}

static void check_path(struct check *check, struct resolver *resolver, struct path_walker *walker)
{
    const char *path = check->known->path;
    struct path_state earlier = check->state;
    check->began = moment_next();
    struct path_resolution *resolution = NULL;
    if (!check->known->immutable)
        resolution = resolver_resolve(resolver, path, check->hash);
    if (resolution) {
        open_files_begin_check(watch_end_slot(resolution));
        walker = NULL; /* nothing in /proc can be watched */
    }
    check->state = path_state_for_caller(path, check->hash, &earlier, walker);
    check->unsaved = check->state.settled && !same_content(&earlier, &check->state);

    /* The writer may change the file without an event, so each request must check again. */
    if (check->state.has_writer)
        free(resolution);
    else
        check->resolution = resolution;
}

static void check_slice(struct task *task)
{
    const struct slice *slice = (struct slice *)task;
    struct resolver resolver = {0};
    struct path_walker walker = {0};
    for (size_t i = 0; i < slice->count; i++)
        check_path(&slice->checks[i], &resolver, &walker);
    resolver_free(&resolver);
    path_walker_clear(&walker);
}

static void release_if_asked(void)
{
    if (!releasing || rounds_sent != rounds_finished)
        return;
    releasing = false;
    watch_release_all();
}

void path_table_check_all_again(void)
{
    immutable_since = moment_next();
    watch_assume_all_changed();
}

void path_table_release_watches(void)
{
    releasing = true;
    release_if_asked();
}

/* After the round's last slice, copies the checks' findings into the table. */
static void on_slice_checked(struct task *task)
{
    struct round *round = ((struct slice *)task)->round;
    assert(round->unfinished > 0);
    if (--round->unfinished)
        return;
    ARRAY_FOREACH (const struct check, check, &round->checks) {
        struct known_path *known = check->known;
        assert(known->round == round);
        if (check->unsaved)
            saved_digests_add(known->path, &check->state);
        free(known->resolution);
        known->resolution = check->resolution;
        known->state = check->state;
        /* A request that arrived during the round can use the checks that began later. But a
         * watched path counts as checked at the round's start, because the round may have resolved
         * the path's directory, and so begun to watch, that early. */
        if (check->resolution)
            known->checked = round->began;
        else
            known->checked = check->began;
        known->round = NULL;
        if (known->resolution)
            watch_follow(known->resolution);
    }
    counter_add(COUNTER_PATH_CHECKS, round->checks.count);
    rounds_finished++;
    waitlist_wake(&round->waiters);
    release_if_asked();
    ARRAY_FREE(&round->checks);
    free(round);
}

static void begin_checks(struct task *task)
{
    struct round *round = (struct round *)task;
    struct check *checks = round->checks.items;
    size_t left = round->checks.count;
    round->began = moment_next();
    round->unfinished = left / SMALLEST_SLICE + 1;
    if (round->unfinished > SLICE_LIMIT)
        round->unfinished = SLICE_LIMIT;
    for (size_t i = 0; i < round->unfinished; i++) {
        size_t count = left / (round->unfinished - i);
        round->slices[i] = (struct slice){.round = round, .checks = checks, .count = count};
        task_on_pool(&round->slices[i].task, check_slice, on_slice_checked);
        checks += count;
        left -= count;
    }
}

static struct round *round_of(const struct path_query *query)
{
    if (query->own)
        return query->own;
    return query->other;
}

struct path_wait path_query_wait(const struct path_query *query)
{
    return (struct path_wait){round_of(query), rounds_finished};
}

bool path_query_rejoin(struct path_query *query, struct path_wait wait)
{
    bool under_way = wait.round && wait.rounds_finished == rounds_finished;
    if (under_way)
        query->other = wait.round;
    return under_way;
}

bool path_query_send(struct path_query *query, struct waiter *waiter)
{
    struct round *round = round_of(query);
    if (!round)
        return false;
    waitlist_park(&round->waiters, waiter, "a file system with its headers or its compiler");
    if (!query->own)
        return true;
    rounds_sent++;
    if (round->recalls)
        task_on_database(&round->task, recall_digests, begin_checks);
    else
        begin_checks(&round->task);
    return true;
}

void path_table_seed(struct span path, const struct path_state *state)
{
    if (!state->settled)
        return;
    struct known_path *known = find_or_add(path);
    if (known->round || (known->state.hashed && stamp_equal(&known->state.stamp, &state->stamp)) ||
        (known->immutable && known->checked))
        return;
    free(known->resolution);
    known->resolution = NULL;
    known->state = *state;
    known->checked = 0;
    saved_digests_add(known->path, state);
}

void path_table_trim(size_t needed)
{
    if (table_count(&paths) <= needed + SPARE_LIMIT)
        return;
    remove_idle();
    path_table_release_watches();
}

void path_table_save(void)
{
    saved_digests_flush();
}

void path_table_open(const char *immutable)
{
    char prefix[PATH_MAX];
    for (struct span rest = span_of(immutable); rest.size && path_list_next(&rest, prefix);)
        buffer_append(&immutable_prefixes, prefix, strlen(prefix) + 1);
}

void path_table_close(void)
{
    remove_idle();
    saved_digests_close();
    buffer_free(&immutable_prefixes);
}
