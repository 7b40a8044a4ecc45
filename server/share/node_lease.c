#include "server/share/node_lease.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/files.h"
#include "server/base/table.h"
#include "server/base/task.h"
#include "server/cache/index.h"

#define PREFIX "lease-"
/* A lease whose expiry is this much further off than a renewal would set has seen the clock set
 * back, and counts as expired. */
#define CLOCK_SETBACK_LIMIT (SECOND * 60 * 60)

/* A lease that this daemon holds. `fd` is the locked file. */
struct held {
    struct table_entry entry;
    uint64_t id;
    struct digest key;
    int fd;
};

/* One node_lease_ask(), on its way to the database's thread and back. */
struct node_call {
    struct task task;
    unsigned steps;
    struct digest key;
    uint64_t lease_id;
    struct buffer known;
    struct remote_reply reply;
    remote_callback *done;
    void *owner;
};

enum lease_state { NO_LEASE, HELD_ELSEWHERE, EXPIRED, LOCKED_HERE };

static const char *cache_directory;
static struct table own_leases; /* by lease id; only the database's thread uses this table */

static struct span id_key(const uint64_t *id)
{
    return (struct span){(const char *)id, sizeof *id};
}

/* Whether the lease file `fd` is past its expiry. A file that has just been created still has an
 * mtime of now, so its holder gets a second to set the real expiry. */
static bool has_expired(int fd)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return true;
    int64_t left = clock_nanoseconds(status.st_mtim) - clock_wall();
    bool is_new = clock_nanoseconds(status.st_mtim) == clock_nanoseconds(status.st_atim);
    if (is_new && left < 0)
        return left < -SECOND;
    return left < 0 || left > remote_settings()->lease_time + CLOCK_SETBACK_LIMIT;
}

/* Tries to flock() the lease file `fd` in the mode `how`, and returns what that shows about the
 * lease. `fd` may be -1. */
static enum lease_state try_lock(int fd, int how)
{
    if (fd < 0)
        return NO_LEASE;
    if (flock(fd, how | LOCK_NB) == 0)
        return LOCKED_HERE;
    if (errno != EWOULDBLOCK)
        return NO_LEASE;
    if (has_expired(fd))
        return EXPIRED;
    return HELD_ELSEWHERE;
}

static void extend(int fd)
{
    int64_t until = clock_wall() + remote_settings()->lease_time;
    futimens(fd, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, {until / SECOND, until % SECOND}});
}

static void hold(const struct node_call *call, int fd)
{
    struct held *held = NEW(struct held);
    held->id = call->lease_id;
    held->key = call->key;
    held->fd = fd;
    table_add(&own_leases, held, id_key(&held->id));
    extend(fd);
}

/* Whether this daemon holds the lease on `key`. Jobs for the same key in two working directories
 * run side by side, under the first job's lease. */
static bool is_held_here(const struct digest *key)
{
    TABLE_FOREACH (struct held, held, &own_leases)
        if (digest_equal(&held->key, key))
            return true;
    return false;
}

/* Tries to take the lease at `path`, and fills in the call's reply. Starts over after removing an
 * expired lease, or if another daemon has replaced the file between the open and the lock. */
static void take(struct node_call *call, const char *path)
{
    enum { ATTEMPTS = 3 };
    for (unsigned attempt = 0; attempt < ATTEMPTS; attempt++) {
        int fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
        enum lease_state state = try_lock(fd, LOCK_EX);
        bool current = fd >= 0 && file_is_at(fd, path);
        if (state == LOCKED_HERE && current) {
            hold(call, fd);
            call->reply.leased = true;
            return;
        }
        if (state == EXPIRED && current)
            call->reply.took_over = unlink(path) == 0;
        if (fd >= 0)
            close(fd);
        call->reply.leased_elsewhere = state == HELD_ELSEWHERE;
        if (state == NO_LEASE || state == HELD_ELSEWHERE)
            return;
    }
}

static bool is_held_elsewhere(const char *path)
{
    int fd = open(path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
    enum lease_state state = try_lock(fd, LOCK_SH);
    if (fd >= 0)
        close(fd);
    return state == HELD_ELSEWHERE;
}

static void release_lease(struct held *held, const char *path)
{
    if (file_is_at(held->fd, path))
        unlink(path);
    close(held->fd);
    table_remove(&own_leases, held);
    free(held);
}

static void take_steps(struct task *task)
{
    struct node_call *call = (struct node_call *)task;
    struct held *held = table_find(&own_leases, id_key(&call->lease_id));
    char path[PATH_MAX];
    if (!path_format(path, "%s/" PREFIX "%s", cache_directory, digest_hex(&call->key).text))
        return;
    if (call->steps & EXCHANGE_LEASE && !is_held_here(&call->key))
        take(call, path);
    if (call->steps & EXCHANGE_PEEK && !is_held_here(&call->key))
        call->reply.leased_elsewhere = is_held_elsewhere(path);
    if (call->steps & EXCHANGE_FETCH)
        call->reply.news = store_has_others(&call->key, xspan(&call->known));
    if (call->steps & EXCHANGE_RENEW && held)
        extend(held->fd);
    if (call->steps & EXCHANGE_RELEASE && held)
        release_lease(held, path);
}

static void finish(struct task *task)
{
    struct node_call *call = (struct node_call *)task;
    /* The holder may have replaced an untrusted entry with its own, which has no new id. */
    bool has_holder_ended = call->steps & EXCHANGE_PEEK && !call->reply.leased_elsewhere;
    if (call->reply.news || has_holder_ended)
        index_reread(&call->key);
    if (call->done)
        call->done(call->owner, &call->reply);
    buffer_free(&call->known);
    free(call);
}

void node_lease_ask(unsigned steps, const struct digest *key, uint64_t lease_id,
                    remote_callback *done, void *owner)
{
    struct node_call *call = NEW(struct node_call);
    *call = (struct node_call){
        .steps = steps, .key = *key, .lease_id = lease_id, .done = done, .owner = owner};
    index_manifests(key, &call->known);
    task_on_database(&call->task, take_steps, finish);
}

static void remove_abandoned(struct task *task)
{
    (void)task;
    DIR *listing = opendir(cache_directory);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        char path[PATH_MAX];
        if (!span_starts(span_of(entry->d_name), span_of(PREFIX)) ||
            !path_format(path, "%s/%s", cache_directory, entry->d_name))
            continue;
        int fd = open(path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
        if (try_lock(fd, LOCK_EX) == LOCKED_HERE && file_is_at(fd, path))
            unlink(path);
        if (fd >= 0)
            close(fd);
    }
    if (listing)
        closedir(listing);
}

void node_leases_open(const char *directory)
{
    cache_directory = directory;
    task_on_database(NEW(struct task), remove_abandoned, task_free);
}
