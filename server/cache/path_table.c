#include "server/cache/path_table.h"

#include <assert.h>
#include <stdlib.h>

#include "common/clock.h"
#include "common/files.h"
#include "common/hash.h"
#include "common/path_list.h"
#include "server/base/alloc.h"
#include "server/base/task.h"
#include "server/cache/counters.h"
#include "server/cache/database.h"
#include "server/cache/open_files.h"
#include "server/cache/path_resolution.h"

enum { SPARE_LIMIT = 100000, DATABASE_LIMIT = 100000 };
/* A check on a file server is mostly waiting. One of the pool's threads is left for other work. */
enum { SLICE_LIMIT = 3, SMALLEST_SLICE = 64 };

struct known_path {
    struct table_entry entry;
    struct path_state state;
    moment checked;                     /* before `state` was taken; 0 if it never was */
    struct path_resolution *resolution; /* NULL if it is not watched */
    struct round *round; /* which is taking it again, and keeps it in the table meanwhile */
    bool wants_digest;
    bool immutable;
    char path[];
};

/* The part of a known path that a round's threads work on. Of the rest, they read only its path. */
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
    struct buffer checks;
    bool recalls;
    moment began;
    struct waitlist waiters;
};

/* New digests on their way to the database: for each, a path state and then its path and a NUL. */
struct saving {
    struct task task;
    struct buffer records;
};

static struct table paths;
static struct buffer unsaved;
static uint64_t rounds_sent;
static uint64_t rounds_finished;
static bool releasing;                   /* the watches, as soon as no round is adding any */
static struct buffer immutable_prefixes; /* each with its NUL */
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

static void save_later(const char *path, const struct path_state *state)
{
    buffer_append(&unsaved, state, sizeof *state);
    buffer_append(&unsaved, path, strlen(path) + 1);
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
    *until = known->checked < *until ? known->checked : *until;
    return known->checked > arrived ? state : NULL;
}

void path_query_add(struct path_query *query, struct span path, bool hashed)
{
    struct known_path *known = find_or_add(path);
    known->wants_digest |= hashed;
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
    known->round->recalls |= check.recall;
    buffer_append(&known->round->checks, &check, sizeof check);
}

static struct check *checks_of(struct round *round, size_t *count)
{
    *count = xspan(&round->checks).size / sizeof(struct check);
    return (struct check *)(void *)round->checks.data;
}

/* A row's last column. It has a checksum, since a wrong digest would be believed for good. Those of
 * release 0.1 have no mount, and are passed over for their size. */
struct kept_digest {
    struct digest digest;
    uint64_t mount;
    uint64_t sum;
};

static struct kept_digest keep_digest(struct span path, const struct path_state *state)
{
    uint64_t sum = hash_bytes(hash_bytes(HASH_SEED, path), digest_span(&state->digest));
    sum = hash_bytes(sum, (struct span){(const char *)&state->stamp, sizeof state->stamp});
    sum = hash_bytes(sum, (struct span){(const char *)&state->mount, sizeof state->mount});
    return (struct kept_digest){state->digest, state->mount, sum};
}

static void recall_digests(struct task *task)
{
    size_t count;
    struct check *checks = checks_of((struct round *)task, &count);
    db_begin_reading();
    for (struct check *check = checks; check < checks + count; check++) {
        if (!check->recall)
            continue;
        sqlite3_stmt *rows =
            DB_QUERY("SELECT device, inode, size, mtime, ctime, digest FROM lookups WHERE path = ?",
                     db_bytes(span_of(check->known->path)));
        while (db_next(rows)) {
            struct path_state *state = &check->state;
            state->kind = PATH_FILE;
            state->stamp =
                (struct stamp){db_get_uint(rows, 0), db_get_uint(rows, 1), db_get_uint(rows, 2),
                               db_get_int(rows, 3), db_get_int(rows, 4)};
            struct span row = db_get_bytes(rows, 5);
            struct kept_digest kept;
            if (row.size != sizeof kept)
                continue;
            memcpy(&kept, row.data, sizeof kept);
            state->digest = kept.digest;
            state->mount = kept.mount;
            kept = keep_digest(span_of(check->known->path), state);
            state->hashed = state->settled = memcmp(&kept, row.data, row.size) == 0;
        }
    }
    db_commit();
}

static void check_path(struct check *check, struct resolver *resolver)
{
    const char *path = check->known->path;
    struct path_state earlier = check->state;
    check->began = moment_next();
    struct path_resolution *resolution = NULL;
    if (!check->known->immutable)
        resolution = resolver_resolve(resolver, path, check->hash);
    if (resolver_found_personal(resolver, path)) {
        check->state = (struct path_state){.kind = PATH_OTHER};
        return;
    }

    if (resolution)
        open_files_begin_check(watch_end_slot(resolution));
    check->state = path_state_for_caller(path, check->hash, &earlier);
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
    for (size_t i = 0; i < slice->count; i++)
        check_path(&slice->checks[i], &resolver);
    resolver_free(&resolver);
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

static void finish_round(struct task *task)
{
    struct round *round = ((struct slice *)task)->round;
    assert(round->unfinished > 0);
    if (--round->unfinished)
        return;
    size_t count;
    struct check *checks = checks_of(round, &count);
    for (struct check *check = checks; check < checks + count; check++) {
        struct known_path *known = check->known;
        assert(known->round == round);
        if (check->unsaved)
            save_later(known->path, &check->state);
        free(known->resolution);
        known->resolution = check->resolution;
        known->state = check->state;
        /* A rank that came during the round can use the checks that began after it did. A watched
         * path, though, has been watched only since the round first resolved its directory. */
        known->checked = check->resolution ? round->began : check->began;
        known->round = NULL;
        if (known->resolution)
            watch_follow(known->resolution);
    }
    counter_add(COUNTER_PATH_CHECKS, count);
    rounds_finished++;
    waitlist_wake(&round->waiters);
    release_if_asked();
    buffer_free(&round->checks);
    free(round);
}

static void begin_checks(struct task *task)
{
    struct round *round = (struct round *)task;
    size_t left;
    struct check *checks = checks_of(round, &left);
    round->began = moment_next();
    round->unfinished =
        left / SMALLEST_SLICE < SLICE_LIMIT ? left / SMALLEST_SLICE + 1 : SLICE_LIMIT;
    for (size_t i = 0; i < round->unfinished; i++) {
        size_t count = left / (round->unfinished - i);
        round->slices[i] = (struct slice){.round = round, .checks = checks, .count = count};
        task_on_pool(&round->slices[i].task, check_slice, finish_round);
        checks += count;
        left -= count;
    }
}

static struct round *round_of(const struct path_query *query)
{
    return query->own ? query->own : query->other;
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
    rounds_sent += query->own != NULL;
    if (query->own && round->recalls)
        task_on_database(&round->task, recall_digests, begin_checks);
    else if (query->own)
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
    save_later(known->path, state);
}

static void save(struct task *task)
{
    struct span rest = xspan(&((struct saving *)task)->records);
    db_begin();
    while (rest.size) {
        struct path_state state;
        memcpy(&state, rest.data, sizeof state);
        rest = span_from(rest, sizeof state);
        struct span path = span_cut(&rest, '\0');
        struct kept_digest kept = keep_digest(path, &state);
        DB_RUN("REPLACE INTO lookups VALUES (?, ?, ?, ?, ?, ?, ?)", db_bytes(path),
               db_uint(state.stamp.device), db_uint(state.stamp.inode), db_uint(state.stamp.size),
               db_int(state.stamp.mtime), db_int(state.stamp.ctime),
               db_bytes((struct span){(const char *)&kept, sizeof kept}));
    }
    DB_RUN("DELETE FROM lookups WHERE rowid <= (SELECT max(rowid) FROM lookups) - ?",
           db_int(db_row_limit(DATABASE_LIMIT)));
    db_commit();
}

static void finish_saving(struct task *task)
{
    buffer_free(&((struct saving *)task)->records);
    free(task);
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
    if (!unsaved.size)
        return;
    struct saving *saving = NEW(struct saving);
    saving->records = unsaved;
    unsaved = (struct buffer){0};
    task_on_database(&saving->task, save, finish_saving);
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
    buffer_free(&unsaved);
    buffer_free(&immutable_prefixes);
}
