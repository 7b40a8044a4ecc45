#include "server/cache/lookups.h"

#include <stdlib.h>

#include "common/clock.h"
#include "common/files.h"
#include "common/hash.h"
#include "server/base/alloc.h"
#include "server/base/task.h"
#include "server/cache/counters.h"
#include "server/cache/database.h"
#include "server/cache/route.h"

enum { MEMORY_LIMIT = 100000, DATABASE_LIMIT = 100000 };
/* A look at a file server is mostly waiting. One of the pool's threads is left for other work. */
enum { SLICE_LIMIT = 3, SMALLEST_SLICE = 64 };

struct lookup {
    struct table_entry entry;
    struct sighting seen;
    moment checked;      /* before `seen` was taken; 0 if it never was */
    struct route *route; /* NULL if it is not watched */
    struct round *round; /* which is taking it again, and keeps it in the table meanwhile */
    bool wants_digest;
    bool immutable;
    char path[];
};

/* The part of a lookup that a round's threads work on. Of the rest, they read only its path. */
struct check {
    struct lookup *lookup;
    bool hash;
    bool recall; /* ask the database for an earlier sighting */
    bool news;   /* the database lacks this digest */
    moment began;
    struct sighting seen;
    struct route *route;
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

/* New digests on their way to the database: for each, a sighting and then its path and a NUL. */
struct saving {
    struct task task;
    struct buffer records;
};

static struct table lookups;
static struct buffer unsaved;
static uint64_t rounds_finished;
static const char *immutable_prefixes;

static bool is_immutable(struct span path)
{
    for (struct span rest = span_of(immutable_prefixes); rest.size;) {
        struct span prefix = span_cut(&rest, ':');
        if (prefix.size && path_is_under(path, prefix) && !span_contains(path, "/../"))
            return true;
    }
    return false;
}

static struct lookup *find_or_add(struct span path)
{
    struct lookup *lookup = table_find(&lookups, path);
    if (!lookup) {
        lookup = xcalloc(sizeof *lookup + path.size + 1, 1);
        memcpy(lookup->path, path.data, path.size);
        lookup->immutable = is_immutable(path);
        table_add(&lookups, lookup, (struct span){lookup->path, path.size});
    }
    return lookup;
}

static void remove_idle(void)
{
    TABLE_FOREACH (struct lookup, lookup, &lookups) {
        if (lookup->round)
            continue;
        table_remove(&lookups, lookup);
        free(lookup->route);
        free(lookup);
    }
}

static bool same_content(const struct sighting *a, const struct sighting *b)
{
    return a->settled && b->settled && stamp_equal(&a->stamp, &b->stamp) && a->mount == b->mount &&
           digest_equal(&a->digest, &b->digest);
}

static void save_later(const char *path, const struct sighting *seen)
{
    buffer_append(&unsaved, seen, sizeof *seen);
    buffer_append(&unsaved, path, strlen(path) + 1);
}

const struct sighting *lookups_get(struct span path, bool hashed, moment arrived, moment *until)
{
    const struct lookup *lookup = table_find(&lookups, path);
    if (!lookup || !lookup->checked)
        return NULL;
    const struct sighting *seen = &lookup->seen;
    if (hashed && !seen->hashed && (seen->kind == PATH_FILE || seen->kind == PATH_DIRECTORY))
        return NULL;
    /* A failed look may have had a passing cause, such as too many open files. */
    if (seen->kind != PATH_OTHER &&
        (lookup->immutable ||
         (lookup->route && watch_route_quiet_since(lookup->route, lookup->checked))))
        return seen;
    *until = lookup->checked < *until ? lookup->checked : *until;
    return lookup->checked > arrived ? seen : NULL;
}

void lookups_ask(struct inquiry *inquiry, struct span path, bool hashed)
{
    struct lookup *lookup = find_or_add(path);
    lookup->wants_digest |= hashed;
    if (lookup->round) {
        if (lookup->round != inquiry->own)
            inquiry->other = lookup->round;
        return;
    }
    if (!inquiry->own) {
        inquiry->own = NEW(struct round);
        TAILQ_INIT(&inquiry->own->waiters);
    }
    struct check check = {lookup, lookup->wants_digest, .seen = lookup->seen};
    check.recall = check.hash && !lookup->checked && !lookup->seen.hashed;
    if (lookup->route && watch_end_touched_since(lookup->route, lookup->checked))
        check.seen.settled = false;
    lookup->round = inquiry->own;
    lookup->round->recalls |= check.recall;
    buffer_append(&lookup->round->checks, &check, sizeof check);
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

static struct kept_digest keep_digest(struct span path, const struct sighting *seen)
{
    uint64_t sum = hash_bytes(hash_bytes(HASH_SEED, path), digest_span(&seen->digest));
    sum = hash_bytes(sum, (struct span){(const char *)&seen->stamp, sizeof seen->stamp});
    sum = hash_bytes(sum, (struct span){(const char *)&seen->mount, sizeof seen->mount});
    return (struct kept_digest){seen->digest, seen->mount, sum};
}

static void recall_digests(struct task *task)
{
    size_t count;
    struct check *checks = checks_of((struct round *)task, &count);
    db_begin();
    for (struct check *check = checks; check < checks + count; check++) {
        if (!check->recall)
            continue;
        sqlite3_stmt *rows =
            DB_QUERY("SELECT device, inode, size, mtime, ctime, digest FROM lookups WHERE path = ?",
                     db_bytes(span_of(check->lookup->path)));
        while (db_next(rows)) {
            struct sighting *seen = &check->seen;
            seen->kind = PATH_FILE;
            seen->stamp =
                (struct stamp){db_get_uint(rows, 0), db_get_uint(rows, 1), db_get_uint(rows, 2),
                               db_get_int(rows, 3), db_get_int(rows, 4)};
            struct span row = db_get_bytes(rows, 5);
            struct kept_digest kept;
            if (row.size != sizeof kept)
                continue;
            memcpy(&kept, row.data, sizeof kept);
            seen->digest = kept.digest;
            seen->mount = kept.mount;
            kept = keep_digest(span_of(check->lookup->path), seen);
            seen->hashed = seen->settled = memcmp(&kept, row.data, row.size) == 0;
        }
    }
    db_commit();
}

static void look(struct task *task)
{
    const struct slice *slice = (struct slice *)task;
    struct router router = {0};
    for (struct check *check = slice->checks; check < slice->checks + slice->count; check++) {
        check->began = moment_next();
        const char *path = check->lookup->path;
        struct sighting known = check->seen;
        check->route = check->lookup->immutable ? NULL : router_find(&router, path, check->hash);
        check->seen = sight_path(path, check->hash, &known);
        check->news = check->seen.settled && !same_content(&known, &check->seen);
    }
    router_free(&router);
}

static void finish_round(struct task *task)
{
    struct round *round = ((struct slice *)task)->round;
    if (--round->unfinished)
        return;
    size_t count;
    struct check *checks = checks_of(round, &count);
    for (struct check *check = checks; check < checks + count; check++) {
        struct lookup *lookup = check->lookup;
        if (check->news)
            save_later(lookup->path, &check->seen);
        free(lookup->route);
        lookup->route = check->route;
        lookup->seen = check->seen;
        /* Ranks that came during the round need only the looks from before they did taken again. A
         * route, though, was watched from the first look at its directory on. */
        lookup->checked = check->route ? round->began : check->began;
        lookup->round = NULL;
        if (lookup->route)
            watch_follow(lookup->route);
    }
    counter_add(COUNTER_PATH_CHECKS, count);
    rounds_finished++;
    waitlist_wake(&round->waiters);
    buffer_free(&round->checks);
    free(round);
}

static void begin_looking(struct task *task)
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
        task_on_pool(&round->slices[i].task, look, finish_round);
        checks += count;
        left -= count;
    }
}

static struct round *round_of(const struct inquiry *inquiry)
{
    return inquiry->own ? inquiry->own : inquiry->other;
}

struct pending lookups_pending(const struct inquiry *inquiry)
{
    return (struct pending){round_of(inquiry), rounds_finished};
}

bool lookups_rejoin(struct inquiry *inquiry, struct pending pending)
{
    bool under_way = pending.round && pending.rounds_finished == rounds_finished;
    if (under_way)
        inquiry->other = pending.round;
    return under_way;
}

bool lookups_send(struct inquiry *inquiry, struct waiter *waiter)
{
    struct round *round = round_of(inquiry);
    if (!round)
        return false;
    waitlist_park(&round->waiters, waiter);
    if (inquiry->own && round->recalls)
        task_on_database(&round->task, recall_digests, begin_looking);
    else if (inquiry->own)
        begin_looking(&round->task);
    return true;
}

void lookups_seed(struct span path, const struct sighting *seen)
{
    if (!seen->settled)
        return;
    struct lookup *lookup = find_or_add(path);
    if (lookup->round || (lookup->seen.hashed && stamp_equal(&lookup->seen.stamp, &seen->stamp)) ||
        (lookup->immutable && lookup->checked))
        return;
    free(lookup->route);
    lookup->route = NULL;
    lookup->seen = *seen;
    lookup->checked = 0;
    save_later(lookup->path, seen);
}

static void save(struct task *task)
{
    struct span rest = xspan(&((struct saving *)task)->records);
    db_begin();
    while (rest.size) {
        struct sighting seen;
        memcpy(&seen, rest.data, sizeof seen);
        rest = span_from(rest, sizeof seen);
        struct span path = span_cut(&rest, '\0');
        struct kept_digest kept = keep_digest(path, &seen);
        DB_RUN("REPLACE INTO lookups VALUES (?, ?, ?, ?, ?, ?, ?)", db_bytes(path),
               db_uint(seen.stamp.device), db_uint(seen.stamp.inode), db_uint(seen.stamp.size),
               db_int(seen.stamp.mtime), db_int(seen.stamp.ctime),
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

void lookups_tidy(void)
{
    if (table_count(&lookups) > MEMORY_LIMIT)
        remove_idle();
    if (!unsaved.size)
        return;
    struct saving *saving = NEW(struct saving);
    saving->records = unsaved;
    unsaved = (struct buffer){0};
    task_on_database(&saving->task, save, finish_saving);
}

size_t lookups_count(void)
{
    return table_count(&lookups);
}

void lookups_open(const char *immutable)
{
    immutable_prefixes = immutable;
}

void lookups_close(void)
{
    remove_idle();
    buffer_free(&unsaved);
}
