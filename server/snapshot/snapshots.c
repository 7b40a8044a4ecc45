#include "server/snapshot/snapshots.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/clock.h"

static TAILQ_HEAD(, snapshot) oldest_first = TAILQ_HEAD_INITIALIZER(oldest_first);
static struct snapshot_settings settings;
static size_t count;
static uint64_t total_size;

void snapshots_open(const struct snapshot_settings *chosen)
{
    settings = *chosen;
}

bool snapshots_are_enabled(void)
{
    return settings.size;
}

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
        if (!define || !span_equal(define->value, point->defined.items[i].value))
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

void snapshot_drop(struct snapshot *snapshot)
{
    if (!snapshot->control)
        return;
    stream_close(snapshot->control);
    snapshot->control = NULL;
    TAILQ_REMOVE(&oldest_first, snapshot, link);
    count--;
    pass_on_size(snapshot);
    snapshot->from = NULL;
    release(snapshot);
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

void snapshots_trim(int64_t used_before)
{
    while (count && snapshots_next(NULL)->used < used_before)
        snapshot_drop(snapshots_next(NULL));
    /* Freed memory shows only later, so each call drops at most one snapshot for this reason. */
    if (count && !settings.has_room(0))
        snapshot_drop(snapshots_next(NULL));
}

/* ---- Adding. ---- */

/* Marks the snapshot and then its ancestors as just used. An ancestor is dropped after its
 * children, since dropping it first would free little. */
static void touch(struct snapshot *snapshot)
{
    for (int64_t now = clock_now(); snapshot; snapshot = snapshot->from) {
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
        snapshot_drop(snapshots_next(NULL));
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
    snapshot->arena = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE);
    if (!snapshot->arena)
        out_of_memory();
    *point = *given;
    point->prefix = keep(snapshot->arena, point->prefix);
    point->cwd = keep(snapshot->arena, point->cwd);
    point->name = keep(snapshot->arena, point->name);
    for (size_t i = 0; i < point->defined.count; i++) {
        point->defined.items[i].name = keep(snapshot->arena, point->defined.items[i].name);
        point->defined.items[i].value = keep(snapshot->arena, point->defined.items[i].value);
    }
}

static void on_paused(void *owner, struct packet *packet)
{
    ((struct snapshot *)owner)->pid = (int)get_int(get_field(packet->frame.body, "pid"));
}

static void on_end(void *owner, const struct error *error)
{
    (void)error;
    snapshot_drop(owner);
}

struct snapshot *snapshot_add(const struct compile_point *point, struct snapshot *from,
                              uint64_t size, bool is_test, int *socket)
{
    static const struct stream_callbacks callbacks = {on_paused, on_end, NULL};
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
    touch(snapshot);
    if (from)
        from->unused_children[point->after_include]++;
    *socket = pair[1];
    return snapshot;
}

void snapshot_use(struct snapshot *snapshot)
{
    snapshot->uses++;
    if (snapshot->from)
        snapshot->from->unused_children[snapshot->point.after_include] = 0;
    touch(snapshot);
}

void snapshot_grow(struct snapshot *snapshot, uint64_t size)
{
    if (!snapshot->control || snapshot->is_test)
        return;
    snapshot->size += size;
    total_size += size;
    while (total_size > settings.size)
        snapshot_drop(snapshots_next(NULL));
}

uint64_t snapshots_size(void)
{
    return total_size;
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
