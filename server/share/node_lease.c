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
/* One that seems to last longer than this has seen the clock set back. */
#define LONGEST_LIFE (SECOND * 60 * 60)

struct held {
    struct table_entry entry;
    uint64_t id;
    struct digest key;
    int fd;
};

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

enum lease_state { NO_LEASE, HELD_ELSEWHERE, LAPSED, LOCKED_HERE };

static const char *cache;
static struct table held_leases; /* the database thread's */

static struct span id_key(const uint64_t *id)
{
    return (struct span){(const char *)id, sizeof *id};
}

/* A new file has an mtime of now, and is given a moment to get its own. */
static bool has_lapsed(int fd)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return true;
    int64_t left = clock_nanoseconds(status.st_mtim) - clock_wall();
    bool is_new = clock_nanoseconds(status.st_mtim) == clock_nanoseconds(status.st_atim);
    return left < (is_new ? -SECOND : 0) || left > remote_settings()->lease_time + LONGEST_LIFE;
}

static enum lease_state examine(int fd, int how)
{
    if (fd < 0)
        return NO_LEASE;
    if (flock(fd, how | LOCK_NB) == 0)
        return LOCKED_HERE;
    if (errno != EWOULDBLOCK)
        return NO_LEASE;
    return has_lapsed(fd) ? LAPSED : HELD_ELSEWHERE;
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
    table_add(&held_leases, held, id_key(&held->id));
    extend(fd);
}

/* Jobs for one key in two directories run side by side, under the lease of the first. */
static bool is_held_here(const struct digest *key)
{
    TABLE_FOREACH (struct held, held, &held_leases)
        if (digest_equal(&held->key, key))
            return true;
    return false;
}

static void take(struct node_call *call, const char *path)
{
    enum { ATTEMPTS = 3 };
    for (unsigned attempt = 0; attempt < ATTEMPTS; attempt++) {
        int fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
        enum lease_state state = examine(fd, LOCK_EX);
        bool current = fd >= 0 && file_is_at(fd, path);
        if (state == LOCKED_HERE && current) {
            hold(call, fd);
            call->reply.leased = true;
            return;
        }
        if (state == LAPSED && current)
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
    enum lease_state state = examine(fd, LOCK_SH);
    if (fd >= 0)
        close(fd);
    return state == HELD_ELSEWHERE;
}

static void let_go(struct held *held, const char *path)
{
    if (file_is_at(held->fd, path))
        unlink(path);
    close(held->fd);
    table_remove(&held_leases, held);
    free(held);
}

static void take_steps(struct task *task)
{
    struct node_call *call = (struct node_call *)task;
    struct held *held = table_find(&held_leases, id_key(&call->lease_id));
    char path[PATH_MAX];
    if (!path_format(path, "%s/" PREFIX "%s", cache, digest_hex(&call->key).text))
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
        let_go(held, path);
}

static void finish(struct task *task)
{
    struct node_call *call = (struct node_call *)task;
    if (call->reply.news)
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
    DIR *listing = opendir(cache);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        char path[PATH_MAX];
        if (!span_starts(span_of(entry->d_name), span_of(PREFIX)) ||
            !path_format(path, "%s/%s", cache, entry->d_name))
            continue;
        int fd = open(path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
        if (examine(fd, LOCK_EX) == LOCKED_HERE && file_is_at(fd, path))
            unlink(path);
        if (fd >= 0)
            close(fd);
    }
    if (listing)
        closedir(listing);
}

void node_leases_open(const char *directory)
{
    cache = directory;
    task_on_database(NEW(struct task), remove_abandoned, task_free);
}
