#include "server/toolchain/toolchain.h"

#include <assert.h>
#include <stdlib.h>

#include "common/clock.h"
#include "server/base/log.h"
#include "server/base/table.h"
#include "server/base/task.h"
#include "server/cache/checked_manifest.h"
#include "server/cache/database.h"
#include "server/cache/key.h"
#include "server/manifest/loader_cache.h"

/* A warm parent holds about 100 MB. Beyond this many parents, the longest idle is retired. */
enum { PARENT_LIMIT = 8 };

/* A toolchain has two states, which change independently:
 *
 *     the row in the database:  UNREAD -> READING -> READ
 *     the warm parent:            none -> loading -> ready -> none
 *
 * A parent is started only after the row has been read, and only when a miss needs a parent or the
 * files in the row have changed. */
struct toolchain {
    struct refcount refcount; /* the table holds one reference */
    struct table_entry entry;
    struct digest id; /* of the spec */
    struct toolchain_spec spec;
    msgpack_zone *arena; /* holds the spec's text */
    enum { UNREAD, READING, READ } row;
    struct waitlist waiters;

    /* What a worker last reported, in this daemon or an earlier one. */
    struct packet *loaded;
    char *title;
    struct checked_manifest *checked;
    struct digest identity;
    moment files_seen; /* a worker that started then saw these files */

    struct parent *parent;
    moment started;
    bool ready;
    unsigned inconclusive_tests;
    int64_t needed; /* when a request last needed the parent, by clock_now() */

    moment failed; /* when the last parent that failed to load was started */
    struct error failure;
    bool retrying; /* the last worker died while loading; a single death may be bad luck */
};

/* The reading or writing of a toolchain's row. */
struct row_task {
    struct task task;
    struct toolchain *toolchain;
    struct packet *loaded; /* to write */
    struct buffer bytes;   /* as read */
};

static struct table toolchains;

#define FOREACH_TOOLCHAIN(toolchain)                                                     \
    TABLE_FOREACH (struct table_entry, entry, &toolchains)                               \
        for (struct toolchain *toolchain = CONTAINER_OF(entry, struct toolchain, entry); \
             toolchain; (toolchain) = NULL)

static wire_value reported(const struct toolchain *toolchain, const char *field)
{
    if (!toolchain->loaded)
        return NULL;
    return get_field(toolchain->loaded->frame.body, field);
}

static void destroy(struct refcount *refcount)
{
    struct toolchain *toolchain = (struct toolchain *)refcount;
    msgpack_zone_free(toolchain->arena);
    free(toolchain->title);
    release(toolchain->loaded);
    release(toolchain->checked);
    free(toolchain);
}

struct toolchain *toolchain_get(const struct request *request)
{
    struct digest id = key_of_toolchain_spec(request);
    struct table_entry *entry = table_find(&toolchains, digest_span(&id));
    if (entry)
        return retain(CONTAINER_OF(entry, struct toolchain, entry));

    struct toolchain *toolchain = NEW(struct toolchain);
    toolchain->refcount = (struct refcount){1, destroy};
    toolchain->id = id;
    struct request kept = {.toolchain = request->toolchain};
    toolchain->arena = xarena_new();
    if (!request_keep(&kept, toolchain->arena))
        out_of_memory();
    toolchain->spec = kept.toolchain;
    toolchain->needed = clock_now();
    TAILQ_INIT(&toolchain->waiters);
    table_add(&toolchains, &toolchain->entry, digest_span(&toolchain->id));
    return retain(toolchain);
}

/* Takes the title and the files from a worker's "loaded" frame. Fails if the frame names none. */
static bool take_report(struct toolchain *toolchain, struct packet *loaded)
{
    struct checked_manifest *checked =
        checked_manifest_decode(get_bytes(get_field(loaded->frame.body, "files")));
    if (!checked)
        return false;
    release(toolchain->checked);
    toolchain->checked = checked;
    release(toolchain->loaded);
    toolchain->loaded = retain(loaded);
    free(toolchain->title);
    toolchain->title = xstring(get_bytes(reported(toolchain, "title")));

    /* Contents only, so that a copy in another place is the same compiler. */
    const struct manifest *manifest = checked_manifest_contents(checked);
    struct hasher hasher;
    hasher_begin(&hasher);
    for (size_t i = 0; i < manifest->count; i++)
        if (manifest->dependencies[i].state.hashed &&
            !loader_cache_library(manifest->dependencies[i].path).data)
            hasher_add(&hasher, digest_span(&manifest->dependencies[i].state.digest));
    toolchain->identity = hasher_end(&hasher);
    return true;
}

static struct row_task *new_row_task(struct toolchain *toolchain)
{
    struct row_task *row = NEW(struct row_task);
    row->toolchain = retain(toolchain);
    return row;
}

static void free_row_task(struct task *task)
{
    struct row_task *row = (struct row_task *)task;
    release(row->toolchain);
    release(row->loaded);
    buffer_free(&row->bytes);
    free(row);
}

/* A row has the worker's "loaded" frame in the column `files`, and its digest in `version`. */
static void read_row(struct task *task)
{
    struct row_task *row = (struct row_task *)task;
    sqlite3_stmt *rows = DB_QUERY("SELECT version, files FROM toolchains WHERE spec = ?",
                                  db_bytes(digest_span(&row->toolchain->id)));
    if (!db_next(rows))
        return;
    struct span frame = db_get_bytes(rows, 1);
    struct digest seal = digest_of(frame);
    if (span_equal(db_get_bytes(rows, 0), digest_span(&seal)))
        buffer_append(&row->bytes, frame.data, frame.size);
    db_abandon(rows);
}

static void take_row(struct task *task)
{
    struct row_task *row = (struct row_task *)task;
    struct toolchain *toolchain = row->toolchain;
    struct error ignored;
    assert(toolchain->row == READING && !toolchain->parent);
    toolchain->row = READ;
    if (row->bytes.size) {
        row->loaded = packet_parse(row->bytes, &ignored);
        row->bytes = (struct buffer){0};
    }
    if (row->loaded)
        take_report(toolchain, row->loaded);
    waitlist_wake(&toolchain->waiters);
    free_row_task(task);
}

static void write_row(struct task *task)
{
    enum { ROW_LIMIT = 256 };
    struct row_task *row = (struct row_task *)task;
    struct span frame = xspan(&row->loaded->bytes);
    struct digest seal = digest_of(frame);
    db_begin();
    DB_RUN("REPLACE INTO toolchains VALUES (?, ?, ?)", db_bytes(digest_span(&row->toolchain->id)),
           db_bytes(digest_span(&seal)), db_bytes(frame));
    DB_RUN("DELETE FROM toolchains WHERE rowid <= last_insert_rowid() - ?", db_int(ROW_LIMIT));
    db_commit();
}

static void retire(struct toolchain *toolchain)
{
    if (!toolchain->parent)
        return;
    parent_retire(toolchain->parent);
    toolchain->parent = NULL;
    toolchain->ready = false;
    toolchain->inconclusive_tests = 0;
}

static bool take_loaded(struct toolchain *toolchain, struct packet *loaded)
{
    if (!take_report(toolchain, loaded))
        return false;
    toolchain->files_seen = toolchain->started;
    toolchain->ready = true;
    manifest_seed_paths(checked_manifest_contents(toolchain->checked), span_of("/"));
    log_line("worker %d has loaded %s from %s", parent_pid(toolchain->parent), toolchain->title,
             toolchain->spec.library.data);

    struct row_task *row = new_row_task(toolchain);
    row->loaded = retain(loaded);
    task_on_database(&row->task, write_row, free_row_task);
    return true;
}

static void on_parent_report(void *owner, struct packet *loaded, const struct error *error)
{
    struct toolchain *toolchain = owner;
    toolchain->retrying =
        error && error->kind == ERROR_WORKER_LOST && !toolchain->ready && !toolchain->retrying;
    if (!loaded || !take_loaded(toolchain, loaded)) {
        if (error)
            toolchain->failure = *error;
        else
            error_set(&toolchain->failure, ERROR_HANDBACK, "the worker did not name its files");
        log_line("%s: %s", toolchain->spec.library.data, toolchain->failure.text);
        if (!toolchain->ready && !toolchain->retrying)
            toolchain->failed = toolchain->started;
        retire(toolchain);
    }
    waitlist_wake(&toolchain->waiters);
}

static void retire_idlest_if_full(void)
{
    struct toolchain *idlest = NULL;
    size_t ready = 0;
    FOREACH_TOOLCHAIN (toolchain) {
        if (!toolchain->ready)
            continue;
        ready++;
        bool in_use = toolchain->refcount.references > 1;
        if (!in_use && (!idlest || toolchain->needed < idlest->needed))
            idlest = toolchain;
    }
    if (ready >= PARENT_LIMIT && idlest)
        retire(idlest);
}

enum progress toolchain_start_parent(struct toolchain *toolchain, moment arrived,
                                     struct waiter *waiter, struct error *error)
{
    assert(toolchain->row == READ && (toolchain->parent || !toolchain->ready));
    toolchain->needed = clock_now();
    if (toolchain->ready)
        return PROGRESS_DONE;
    /* The user may have repaired the library since a failure that began before this request. */
    if (toolchain->failed > arrived) {
        *error = toolchain->failure;
        return PROGRESS_FAILED;
    }
    if (!toolchain->parent) {
        retire_idlest_if_full();
        toolchain->started = moment_next();
        toolchain->parent = parent_start(&toolchain->spec, get_bytes(reported(toolchain, "files")),
                                         on_parent_report, toolchain, error);
        if (!toolchain->parent)
            return PROGRESS_FAILED;
    }
    waitlist_park(&toolchain->waiters, waiter, NULL);
    return PROGRESS_PARKED;
}

enum progress toolchain_identify(struct toolchain *toolchain, moment arrived, struct waiter *waiter,
                                 struct error *error)
{
    if (toolchain->row != READ) {
        if (toolchain->row == UNREAD)
            task_on_database(&new_row_task(toolchain)->task, read_row, take_row);
        toolchain->row = READING;
        waitlist_park(&toolchain->waiters, waiter, THE_DATABASE);
        return PROGRESS_PARKED;
    }
    if (toolchain->files_seen > arrived)
        return PROGRESS_DONE;
    if (toolchain->checked) {
        struct path_query query = {0};
        struct requester requester = {.cwd = span_of("/"), .arrived = arrived};
        if (checked_manifest_validate(toolchain->checked, &requester, &query, NULL) ==
            MANIFEST_HOLDS)
            return PROGRESS_DONE;
        if (path_query_send(&query, waiter))
            return PROGRESS_PARKED;
    }
    if (toolchain->ready)
        retire(toolchain);
    return toolchain_start_parent(toolchain, arrived, waiter, error);
}

const struct digest *toolchain_identity(const struct toolchain *toolchain)
{
    return &toolchain->identity;
}

const char *toolchain_title(const struct toolchain *toolchain)
{
    if (toolchain->title)
        return toolchain->title;
    return toolchain->spec.compiler->title;
}

struct parent *toolchain_parent(const struct toolchain *toolchain, const struct digest *identity)
{
    if (!toolchain->ready || !digest_equal(&toolchain->identity, identity))
        return NULL;
    return toolchain->parent;
}

void toolchain_note_inconclusive_tests(struct toolchain *toolchain, unsigned count)
{
    if (toolchain->ready)
        toolchain->inconclusive_tests += count;
}

bool toolchain_can_snapshot(const struct toolchain *toolchain)
{
    return toolchain->inconclusive_tests < INCONCLUSIVE_TEST_LIMIT &&
           toolchain_test_option(toolchain).data;
}

struct span toolchain_test_option(const struct toolchain *toolchain)
{
    return get_bytes(reported(toolchain, "test_option"));
}

struct toolchain_facts toolchain_facts(const struct toolchain *toolchain)
{
    struct toolchain_facts facts = {toolchain_title(toolchain), NULL};
    if (toolchain->checked)
        facts.files = checked_manifest_contents(toolchain->checked);
    return facts;
}

void toolchains_retire_idle(int64_t then)
{
    /* A toolchain without a parent is small, and keeping it spares the next hit a query. */
    enum { KEPT = 64 };
    FOREACH_TOOLCHAIN (toolchain) {
        if (then != NEVER && (toolchain->needed >= then || toolchain->refcount.references > 1))
            continue;
        retire(toolchain);
        if (then == NEVER || table_count(&toolchains) > KEPT) {
            table_remove(&toolchains, &toolchain->entry);
            release(toolchain);
        }
    }
}

void toolchains_put(struct writer *writer)
{
    struct writer items = {0};
    size_t count = 0;
    FOREACH_TOOLCHAIN (toolchain) {
        if (!toolchain->ready)
            continue;
        count++;
        map_begin(&items);
        put_bytes(put_key(&items, "compiler"), span_of(toolchain->title));
        put_bytes(put_key(&items, "library"), toolchain->spec.library);
        put_int(put_key(&items, "pid"), parent_pid(toolchain->parent));
    }
    put_items(writer, count, &items);
}
