#include "server/share/file/lease.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/files.h"
#include "server/base/alloc.h"

/* The parts of a name that starts with SHARED_ALIVE. Times are in milliseconds. */
struct heartbeat {
    uint64_t generation;
    uint64_t daemon;
    uint64_t life;
    uint64_t stamp;
};

/* A lease that this daemon holds, in the key's `directory`. */
struct held {
    struct table_entry entry;
    struct lease_terms terms;
    struct heartbeat heartbeat;
    char directory[];
};

/* Another daemon, whose heartbeat this daemon has seen. */
struct holder {
    struct table_entry entry;
    uint64_t daemon;
    int64_t lead; /* that daemon's clock is at least this many milliseconds ahead of this node's */
};

struct name {
    char text[96];
};

static int64_t milliseconds_now(void)
{
    return clock_now() / MILLISECOND;
}

static struct name lease_name(uint64_t generation)
{
    struct name name;
    snprintf(name.text, sizeof name.text, SHARED_LEASE "%" PRIx64, generation);
    return name;
}

static struct name heartbeat_name(const struct heartbeat *beat)
{
    struct name name;
    snprintf(name.text, sizeof name.text,
             SHARED_ALIVE "%" PRIx64 ".%" PRIx64 ".%" PRIx64 ".%" PRIx64, beat->generation,
             beat->daemon, beat->life, beat->stamp);
    return name;
}

/* Parses `name` as `prefix` followed by exactly `count` hex numbers with dots between. Returns
 * false if the name has another form, or if a number needs more than 60 bits. */
static bool read_numbers(const char *name, const char *prefix, uint64_t *numbers, size_t count)
{
    if (!span_starts(span_of(name), span_of(prefix)))
        return false;
    const char *at = name + strlen(prefix);
    for (size_t i = 0; i < count; i++) {
        char *end;
        numbers[i] = strtoull(at, &end, 16);
        char separator = '.';
        if (i + 1 == count)
            separator = '\0';
        if (end == at || *end != separator || numbers[i] >> 60)
            return false;
        at = end + 1;
    }
    return true;
}

static bool read_heartbeat(const char *name, struct heartbeat *beat)
{
    uint64_t parts[4];
    if (!read_numbers(name, SHARED_ALIVE, parts, COUNT_OF(parts)))
        return false;
    *beat = (struct heartbeat){parts[0], parts[1], parts[2], parts[3]};
    return true;
}

/* Updates what is known of the holder's clock from `beat`, and returns whether that clock must by
 * now be a whole life past the heartbeat's stamp. */
static bool has_expired(struct file_store *files, const struct heartbeat *beat)
{
    int64_t lead = (int64_t)beat->stamp - milliseconds_now();
    struct holder *holder =
        table_find(&files->holders, (struct span){(const char *)&beat->daemon, sizeof(uint64_t)});
    if (!holder) {
        holder = NEW(struct holder);
        holder->daemon = beat->daemon;
        holder->lead = lead;
        table_add(&files->holders, holder,
                  (struct span){(const char *)&holder->daemon, sizeof(uint64_t)});
    }
    if (lead > holder->lead)
        holder->lead = lead;
    return holder->lead - lead >= (int64_t)beat->life;
}

/* A job that was cancelled during a compile leaves a lease behind, and the user's next job should
 * not wait a whole life for it. The nodes that share a home store have clocks that agree within
 * minutes, so there the heartbeat's mtime shows a lease to be long dead. A mistake costs a second
 * compile. */
static bool is_long_dead(const struct file_store *files, const char *directory,
                         const struct heartbeat *beat)
{
    enum { CLOCK_SKEW_MILLISECONDS = 120 * 1000 };
    char path[PATH_MAX];
    struct stat status;
    path_format(path, "%s/%s", directory, heartbeat_name(beat).text);
    if (!files->is_private || lstat(path, &status) != 0)
        return false;
    int64_t age = (clock_wall() - clock_nanoseconds(status.st_mtim)) / MILLISECOND;
    return age > (int64_t)beat->life + CLOCK_SKEW_MILLISECONDS;
}

/* Returns whether the lease is held, given the `names` in the key's directory. Sets `*next` to the
 * generation that a new holder would create. */
static bool has_live_holder(struct file_store *files, const char *directory, struct span names,
                            uint64_t *next)
{
    uint64_t generation;
    struct heartbeat beat;
    bool held = false;
    *next = 0;
    for (struct span rest = names; rest.size;)
        if (read_numbers(span_cut(&rest, '\0').data, SHARED_LEASE, &generation, 1) &&
            generation >= *next)
            *next = generation + 1;
    for (struct span rest = names; rest.size;)
        if (read_heartbeat(span_cut(&rest, '\0').data, &beat) && beat.generation + 1 == *next &&
            !has_expired(files, &beat) && !is_long_dead(files, directory, &beat))
            held = true;
    return held;
}

bool file_lease_is_held(struct shared_store *store, const struct digest *key, bool *leased,
                        struct error *error)
{
    struct file_store *files = (struct file_store *)store;
    char directory[PATH_MAX];
    struct buffer names = {0};
    bool ok = file_store_enter(files, key, false, directory, error) &&
              file_store_list(directory, &names, error);
    *leased = ok && has_live_holder(files, directory, xspan(&names), &(uint64_t){0});
    buffer_free(&names);
    return ok;
}

static bool create_empty(const struct file_store *files, const char *directory, struct name name)
{
    int fd = file_store_create(files, directory, name.text);
    return fd >= 0 && close(fd) == 0;
}

static void remove_earlier_generations(const char *directory, struct span names, uint64_t current)
{
    while (names.size) {
        const char *name = span_cut(&names, '\0').data;
        struct heartbeat beat;
        if ((read_heartbeat(name, &beat) ||
             read_numbers(name, SHARED_LEASE, &beat.generation, 1)) &&
            beat.generation < current)
            file_store_remove(directory, name);
    }
}

/* Tries to create the lease of `generation`, and sets `*taken`. Losing the race to another node is
 * no failure. The heartbeat is created first, because a lease without a heartbeat is free. */
static bool claim(struct file_store *files, const struct lease_terms *terms, const char *directory,
                  uint64_t generation, bool *taken, struct error *error)
{
    struct heartbeat beat = {generation, files->self, (uint64_t)(terms->life / MILLISECOND),
                             (uint64_t)milliseconds_now()};
    *taken = create_empty(files, directory, heartbeat_name(&beat)) &&
             create_empty(files, directory, lease_name(generation));
    if (!*taken) {
        bool lost = errno == EEXIST;
        if (!lost)
            file_store_fail_to_write(files, error);
        file_store_remove(directory, heartbeat_name(&beat).text);
        return lost;
    }
    struct held *held = xcalloc(sizeof *held + strlen(directory) + 1, 1);
    held->terms = *terms;
    held->heartbeat = beat;
    strcpy(held->directory, directory);
    table_add(&files->held, held, span_of(held->terms.holder));
    return true;
}

bool file_lease_take(struct shared_store *store, const struct lease_terms *terms, bool *taken,
                     struct error *error)
{
    struct file_store *files = (struct file_store *)store;
    char directory[PATH_MAX];
    struct buffer names = {0};
    uint64_t next;
    *taken = false;
    bool ok = file_store_enter(files, &terms->key, true, directory, error) &&
              file_store_make_directory(files, directory, error) &&
              file_store_list(directory, &names, error);
    if (ok && !has_live_holder(files, directory, xspan(&names), &next))
        ok = claim(files, terms, directory, next, taken, error);
    if (*taken)
        remove_earlier_generations(directory, xspan(&names), next);
    buffer_free(&names);
    return ok;
}

bool file_lease_renew(struct shared_store *store, const struct lease_terms *terms,
                      struct error *error)
{
    struct held *held = table_find(&((struct file_store *)store)->held, span_of(terms->holder));
    if (!held)
        return true;
    struct heartbeat later = held->heartbeat;
    char from[PATH_MAX];
    char to[PATH_MAX];
    later.stamp = (uint64_t)milliseconds_now();
    path_format(from, "%s/%s", held->directory, heartbeat_name(&held->heartbeat).text);
    path_format(to, "%s/%s", held->directory, heartbeat_name(&later).text);
    if (rename(from, to) != 0) {
        if (errno == ENOENT || errno == ESTALE)
            return true; /* another node has taken over, and removed the heartbeat */
        return error_errno(error, ERROR_SERVICE, "cannot write there");
    }
    held->heartbeat = later;
    if (((struct file_store *)store)->is_private)
        utimensat(AT_FDCWD, to, NULL, AT_SYMLINK_NOFOLLOW); /* for is_long_dead() */
    return true;
}

bool file_lease_release(struct shared_store *store, const struct lease_terms *terms,
                        struct error *error)
{
    (void)error;
    struct file_store *files = (struct file_store *)store;
    struct held *held = table_find(&files->held, span_of(terms->holder));
    if (!held)
        return true;
    if (file_store_remove(held->directory, heartbeat_name(&held->heartbeat).text))
        file_store_remove(held->directory, lease_name(held->heartbeat.generation).text);
    rmdir(held->directory); /* succeeds only if the compile left no entry */
    table_remove(&files->held, held);
    free(held);
    return true;
}

static void free_all(struct table *table)
{
    TABLE_FOREACH (struct table_entry, entry, table) {
        table_remove(table, entry);
        free(entry);
    }
}

void file_leases_close(struct file_store *files)
{
    free_all(&files->held);
    free_all(&files->holders);
}
