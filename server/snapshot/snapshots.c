#include "server/snapshot/snapshots.h"

#include <assert.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/clock.h"
#include "protocol/spare.h"
#include "server/snapshot/node_budget.h"

static TAILQ_HEAD(, snapshot) oldest_first = TAILQ_HEAD_INITIALIZER(oldest_first);
static struct snapshot_settings settings;
static size_t count;
static uint64_t total_size;
static uint64_t compiles; /* that have resumed from a snapshot, or left a first snapshot */

static struct use_time use_time_now(void)
{
    return (struct use_time){clock_now(), compiles};
}

bool snapshots_are_enabled(void)
{
    return settings.size;
}

/* ---- Lineages and points. ---- */

static void destroy_lineage(struct refcount *refcount)
{
    struct lineage *lineage = (struct lineage *)refcount;
    ARRAY_FREE(&lineage->results);
    free(lineage);
}

struct lineage *lineage_new(void)
{
    struct lineage *lineage = NEW(struct lineage);
    lineage->refcount = (struct refcount){1, destroy_lineage};
    return lineage;
}

bool point_serves(const struct compile_point *point, const struct compile_point *request)
{
    if (point->parent != request->parent || point->features & ~request->features ||
        !digest_equal(&point->family, &request->family) ||
        (point->name.data && !span_equal(point->name, request->name)) ||
        (point->is_local && !span_equal(point->cwd, request->cwd)))
        return false;
    for (size_t i = 0; i < point->defined.count; i++) {
        const struct define *define =
            defines_named(&request->defined, point->defined.items[i].name);
        if (!define || !defines_agree(define, &point->defined.items[i]))
            return false;
    }
    return span_starts(request->prefix, point->prefix);
}

struct snapshot *snapshots_next(const struct snapshot *snapshot)
{
    if (!snapshot)
        return TAILQ_FIRST(&oldest_first);
    return TAILQ_NEXT(snapshot, link);
}

/* ---- Dropping. ---- */

static void destroy(struct refcount *refcount)
{
    struct snapshot *snapshot = (struct snapshot *)refcount;
    release(snapshot->lineage);
    msgpack_zone_free(snapshot->arena);
    free(snapshot);
}

/* A dropped snapshot's pages stay in use while a child has them. So the first child, the heir, is
 * charged for those pages, and becomes the ancestor of the other children. */
static void pass_on_size(struct snapshot *snapshot)
{
    struct snapshot *heir = NULL;
    for (struct snapshot *other = NULL; (other = snapshots_next(other));) {
        if (other->from != snapshot)
            continue;
        if (heir) {
            other->from = heir;
        } else {
            other->from = snapshot->from;
            heir = other;
        }
    }
    if (heir)
        heir->size += snapshot->size;
    else
        total_size -= snapshot->size;
}

static void set_spare_size(struct snapshot *snapshot, uint64_t size)
{
    snapshot->size = snapshot->size - snapshot->spare_size + size;
    total_size = total_size - snapshot->spare_size + size;
    snapshot->spare_size = size;
}

void snapshot_drop(struct snapshot *snapshot)
{
    if (!snapshot->control)
        return;
    set_spare_size(snapshot, 0);
    stream_close(snapshot->control);
    snapshot->control = NULL;
    TAILQ_REMOVE(&oldest_first, snapshot, link);
    count--;
    pass_on_size(snapshot);
    snapshot->from = NULL;
    release(snapshot);
    node_budget_refresh();
}

/* The pid cannot have been reused while the snapshot's end of the control socket is open. */
void snapshot_kill(struct snapshot *snapshot)
{
    char byte;
    if (snapshot->control && snapshot->pid > 0 &&
        recv(stream_fd(snapshot->control), &byte, 1, MSG_PEEK | MSG_DONTWAIT) < 0 &&
        errno == EAGAIN)
        kill(snapshot->pid, SIGKILL);
    snapshot_drop(snapshot);
}

void snapshots_forget(uint64_t parent)
{
    for (struct snapshot *snapshot = snapshots_next(NULL), *next; snapshot; snapshot = next) {
        next = snapshots_next(snapshot);
        if (snapshot->point.parent == parent)
            snapshot_drop(snapshot);
    }
}

void snapshots_forget_all(void)
{
    while (count)
        snapshot_drop(snapshots_next(NULL));
}

/* ---- The budget. ---- */

/* A snapshot whose socket is broken or full can take no job either. */
static void dismiss_spare(struct snapshot *snapshot)
{
    static const char byte = DISMISS_SPARE;
    if (send(stream_fd(snapshot->control), &byte, 1, MSG_NOSIGNAL | MSG_DONTWAIT) == 1)
        set_spare_size(snapshot, 0);
    else
        snapshot_drop(snapshot);
}

/* Frees some memory: the snapshot's spare if there is one, and otherwise the snapshot. */
static void shed(struct snapshot *snapshot)
{
    if (snapshot->spare_size)
        dismiss_spare(snapshot);
    else
        snapshot_drop(snapshot);
}

/* Returns the least recently used snapshot, or NULL. A self-test's snapshots do not count. */
static struct snapshot *oldest_counted(void)
{
    struct snapshot *snapshot = snapshots_next(NULL);
    while (snapshot && snapshot->is_test)
        snapshot = snapshots_next(snapshot);
    return snapshot;
}

/* Sheds the least recently used until the rest fit both this daemon's budget and the node's. */
static void keep_within_budget(void)
{
    for (struct snapshot *oldest; (oldest = oldest_counted());) {
        if (total_size <= settings.size && node_budget_allows(total_size, oldest->used.clock))
            return;
        shed(oldest);
    }
}

static void write_account(struct account *own)
{
    own->budget = settings.size;
    for (const struct snapshot *snapshot = NULL; (snapshot = snapshots_next(snapshot));)
        if (!snapshot->is_test)
            own->holdings[own->count++] = (struct holding){snapshot->size, snapshot->used.clock};
}

void snapshots_open(const struct snapshot_settings *chosen)
{
    static const struct node_budget_callbacks callbacks = {write_account, keep_within_budget};
    settings = *chosen;
    node_budget_open(settings.cache_directory, &callbacks);
}

/* ---- Letting go early. ---- */

/* Names a point in a way that outlasts its snapshot and its warm parent. */
static struct digest id_of(const struct compile_point *point)
{
    struct hasher hasher;
    hasher_begin(&hasher);
    hasher_add(&hasher, digest_span(&point->family));
    hasher_add(&hasher, point->prefix);
    return hasher_end(&hasher);
}

static bool has_descendant(const struct snapshot *snapshot)
{
    for (const struct snapshot *other = NULL; (other = snapshots_next(other));)
        if (other->from == snapshot)
            return true;
    return false;
}

static struct candidate candidate_of(const struct snapshot *snapshot)
{
    bool is_in_use = snapshot->refcount.references > 1;
    return (struct candidate){
        .size = snapshot->size - snapshot->spare_size,
        .spare_size = snapshot->spare_size,
        .uses = snapshot->uses + snapshot->inherited_uses,
        .used = snapshot->used,
        .spare_used = snapshot->spare_used,
        .is_needed = is_in_use || snapshot->is_test || has_descendant(snapshot),
        .was_missed = snapshot->was_missed,
    };
}

/* The nearest ancestor would have served the snapshot's compiles, and so is credited with them. */
static void let_go(struct snapshot *snapshot)
{
    struct digest id = id_of(&snapshot->point);
    retention_note_let_go(&id);
    if (snapshot->from)
        snapshot->from->inherited_uses += snapshot->uses + snapshot->inherited_uses;
    snapshot_drop(snapshot);
}

static void let_go_of_unused(void)
{
    for (;;) {
        struct snapshot *listed[SNAPSHOT_LIMIT];
        struct candidate candidates[SNAPSHOT_LIMIT];
        size_t listed_count = 0;
        for (struct snapshot *snapshot = NULL; (snapshot = snapshots_next(snapshot));) {
            assert(listed_count < SNAPSHOT_LIMIT);
            listed[listed_count] = snapshot;
            candidates[listed_count++] = candidate_of(snapshot);
        }
        struct retention_choice choice =
            retention_choose(candidates, listed_count, use_time_now(), settings.size);
        if (choice.action == KEEP_ALL)
            return;
        assert(choice.index < listed_count);
        if (choice.action == END_SPARE)
            dismiss_spare(listed[choice.index]);
        else
            let_go(listed[choice.index]);
    }
}

void snapshots_trim(int64_t used_before)
{
    while (count && snapshots_next(NULL)->used.clock < used_before)
        snapshot_drop(snapshots_next(NULL));
    /* Freed memory shows only later, so each call drops at most one snapshot for this reason. */
    if (count && !settings.has_room(0))
        snapshot_drop(snapshots_next(NULL));
    let_go_of_unused();
    node_budget_refresh();
}

/* ---- Adding. ---- */

/* Marks the snapshot and then its ancestors as just used. An ancestor is dropped after its
 * children, since dropping it first would free little. */
static void touch(struct snapshot *snapshot)
{
    for (struct use_time now = use_time_now(); snapshot; snapshot = snapshot->from) {
        snapshot->used = now;
        TAILQ_REMOVE(&oldest_first, snapshot, link);
        TAILQ_INSERT_TAIL(&oldest_first, snapshot, link);
    }
}

/* Drops other snapshots until `size` more bytes fit, but never `from` or its ancestors. */
static bool make_room(struct snapshot *from, uint64_t size)
{
    uint64_t kept = size;
    size_t kept_count = 1;
    for (const struct snapshot *shared = from; shared; shared = shared->from, kept_count++)
        kept += shared->size;
    if (kept > settings.size || kept_count > SNAPSHOT_LIMIT || !settings.has_room(size))
        return false;
    touch(from);
    while (total_size + size > settings.size || count == SNAPSHOT_LIMIT)
        shed(snapshots_next(NULL));
    return true;
}

static bool exists(const struct compile_point *point)
{
    for (const struct snapshot *other = NULL; (other = snapshots_next(other));)
        if (other->point.line == point->line && span_equal(other->point.cwd, point->cwd) &&
            point_serves(&other->point, point))
            return true;
    return false;
}

static struct span keep(msgpack_zone *arena, struct span text)
{
    if (!text.data)
        return text;
    char *copy = msgpack_zone_malloc_no_align(arena, text.size + 1);
    if (!copy)
        out_of_memory();
    return (struct span){memcpy(copy, text.data, text.size), text.size};
}

static void keep_point(struct snapshot *snapshot, const struct compile_point *given)
{
    struct compile_point *point = &snapshot->point;
    snapshot->arena = xarena_new();
    *point = *given;
    point->prefix = keep(snapshot->arena, point->prefix);
    point->cwd = keep(snapshot->arena, point->cwd);
    point->name = keep(snapshot->arena, point->name);
    for (size_t i = 0; i < point->defined.count; i++) {
        point->defined.items[i].name = keep(snapshot->arena, point->defined.items[i].name);
        point->defined.items[i].value = keep(snapshot->arena, point->defined.items[i].value);
    }
}

/* Counts a spare of `size` bytes, unless that is 0, and makes room. May drop `snapshot`. */
static void account_for_spare(struct snapshot *snapshot, uint64_t size)
{
    if (size)
        set_spare_size(snapshot, size);
    let_go_of_unused();
    keep_within_budget();
    node_budget_refresh();
}

/* Takes a "paused" or a "spare" frame. */
static void on_packet(void *owner, struct packet *packet)
{
    struct snapshot *snapshot = owner;
    if (span_is(packet->frame.type, "paused"))
        snapshot->pid = (int)get_int(get_field(packet->frame.body, "pid"));
    else if (!snapshot->is_test)
        account_for_spare(snapshot, get_uint(get_field(packet->frame.body, "size")));
}

static void on_end(void *owner, const struct error *error)
{
    (void)error;
    snapshot_drop(owner);
}

struct snapshot *snapshot_add(const struct compile_point *point, struct snapshot *from,
                              uint64_t size, bool is_test, int *socket)
{
    static const struct stream_callbacks callbacks = {on_packet, on_end, NULL};
    int pair[2];
    if (from && !from->control)
        from = NULL;
    if (is_test)
        size = 0;
    if (exists(point) || !make_room(from, size) ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) != 0)
        return NULL;
    struct snapshot *snapshot = NEW(struct snapshot);
    snapshot->control = stream_open(pair[0], &callbacks, snapshot);
    if (!snapshot->control) {
        close(pair[1]);
        free(snapshot);
        return NULL;
    }
    snapshot->refcount = (struct refcount){1, destroy};
    keep_point(snapshot, point);
    snapshot->is_test = is_test;
    snapshot->from = from;
    snapshot->size = size;
    TAILQ_INSERT_TAIL(&oldest_first, snapshot, link);
    count++;
    total_size += size;
    struct digest id = id_of(point);
    snapshot->was_missed = retention_was_let_go(&id);
    if (from)
        from->unused_children[point->after_include]++;
    else if (!is_test)
        compiles++;
    touch(snapshot);
    snapshot->spare_used =
        snapshot->used; /* the first spare may come before the compile's answer */
    *socket = pair[1];
    node_budget_refresh();
    return snapshot;
}

void snapshot_use(struct snapshot *snapshot)
{
    if (!snapshot->is_test)
        compiles++;
    snapshot->uses++;
    for (const struct snapshot *used = snapshot; used->from; used = used->from)
        used->from->unused_children[used->point.after_include] = 0;
    touch(snapshot);
    snapshot->spare_used = snapshot->used;
}

void snapshot_note_compile_end(struct snapshot *snapshot, uint64_t size)
{
    if (!snapshot->control || snapshot->is_test)
        return;
    touch(snapshot);
    snapshot->spare_used = snapshot->used;
    account_for_spare(snapshot, size);
}

uint64_t snapshots_size(void)
{
    return total_size;
}

uint64_t snapshots_budget(void)
{
    return settings.size;
}

uint64_t snapshots_room(void)
{
    enum { LEAST_USEFUL = 4 << 20 };
    uint64_t room = MIN(settings.size, UINT64_MAX / 2);
    while (room >= LEAST_USEFUL && !settings.has_room(2 * room))
        room /= 2;
    return room;
}

void snapshots_put(struct writer *writer)
{
    struct writer items = {0};
    size_t listed = 0;
    for (const struct snapshot *snapshot = NULL; (snapshot = snapshots_next(snapshot));) {
        if (snapshot->is_test)
            continue;
        listed++;
        map_begin(&items);
        put_int(put_key(&items, "pid"), snapshot->pid);
        put_int(put_key(&items, "lines"), snapshot->point.line);
        put_uint(put_key(&items, "bytes"), snapshot->size);
        put_uint(put_key(&items, "uses"), snapshot->uses);
    }
    put_items(writer, listed, &items);
}
