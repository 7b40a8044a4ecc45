/* The home store (common/home_store.h): a store in a directory that also checks that the directory
 * is private, and keeps the directory within its limits.
 *
 * A batch system may kill the daemon as soon as an upload has ended, so trimming is part of an
 * upload, and must be short. The shards are therefore divided into groups, each with an equal part
 * of the limits. Keys are digests, so the groups fill evenly. Each group has a tally file:
 *
 *     DIR/added.GG     grows by a byte for each entry or TALLY_UNIT bytes that a node stores
 *
 * The node that finds the tally at TALLY_LIMIT trims that group, far enough to leave room for as
 * much again, and empties the tally. No lock is needed: two nodes that trim at once remove the same
 * entries, and a node that is killed meanwhile leaves the tally to the next upload. */
#include <fcntl.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

#include "common/files.h"
#include "common/home_store.h"
#include "common/shared_survey.h"
#include "server/share/file/directory.h"

enum {
    GROUP_COUNT = 32,
    SHARDS_PER_GROUP = SHARD_COUNT / GROUP_COUNT,
    GROUP_BYTES = HOME_STORE_MAX_BYTES / GROUP_COUNT,
    GROUP_ENTRIES = HOME_STORE_MAX_ENTRIES / GROUP_COUNT,
    TALLY_UNIT = GROUP_BYTES / GROUP_ENTRIES,
    TALLY_LIMIT = GROUP_ENTRIES / 8,
    /* A larger entry would push most other entries out of its group. */
    LARGEST_ENTRY = GROUP_BYTES / 2,
    /* Uploads leave this much of the file system free for the user's own files. */
    RESERVED_BYTES = 256 << 20,
    SECONDS_BETWEEN_TOUCHES = 24 * 60 * 60,
};

static bool prepare(struct shared_store *store, bool *is_local, struct error *error)
{
    struct file_store *files = (struct file_store *)store;
    if (!files->root[0]) {
        *is_local = strlen(store->name) >= SHARED_PATH_LIMIT || home_store_is_local(store->name);
        if (*is_local)
            return true;
        path_copy(files->root, span_of(store->name));
        files->is_private = true;
    }
    mode_t mode;
    if (!home_store_check(files->root, &mode, error))
        return false;
    /* `chmod -R go+rX ~` should neither end the sharing nor show new entries to everyone. */
    if (mode & (S_IRWXG | S_IRWXO) && chmod(files->root, S_IRWXU) != 0)
        return error_errno(error, ERROR_SERVICE, "cannot make it private");
    return true;
}

static bool has_room(struct shared_store *store, size_t size)
{
    const struct file_store *files = (struct file_store *)store;
    struct statvfs space;
    if (size > LARGEST_ENTRY || files->takes_no_entries)
        return false;
    /* Before the first upload there may be no directory to ask about. */
    if (statvfs(files->root, &space) != 0 || !space.f_blocks)
        return true;
    return (uint64_t)space.f_bavail * space.f_frsize >= RESERVED_BYTES + size;
}

/* statvfs() does not show a quota, so a write may fail all the same. The user must not be left with
 * a full quota: the older half of the store goes, and this daemon uploads no more. */
static void after_refusal(struct shared_store *store)
{
    struct file_store *files = (struct file_store *)store;
    if (!files->ran_out_of_room || files->takes_no_entries)
        return;
    files->takes_no_entries = true;
    struct shared_survey survey = {.shard_count = SHARD_COUNT};
    struct error ignored; /* the write's own error is the one to report */
    path_format(survey.top, "%s/" SHARED_FORMAT, files->root);
    if (shared_survey_take(&survey, &ignored)) {
        const struct survey_limits half = {survey.bytes / 2, survey.files.count / 2, INT64_MIN};
        shared_survey_remove_oldest(&survey, &half, &ignored);
    }
    ARRAY_FREE(&survey.files);
}

/* Many file servers keep no access times, so a use is recorded as the time of modification. */
static void note_use(struct shared_store *store, const struct entry_id *id)
{
    char directory[PATH_MAX];
    char path[PATH_MAX];
    struct stat status;
    file_store_name((struct file_store *)store, &id->key, directory);
    path_format(path, "%s/%s", directory, digest_hex(&id->manifest).text);
    if (lstat(path, &status) == 0 && status.st_mtime < time(NULL) - SECONDS_BETWEEN_TOUCHES)
        utimensat(AT_FDCWD, path, NULL, AT_SYMLINK_NOFOLLOW);
}

static bool trim_group(const struct file_store *files, unsigned group, struct error *error)
{
    static const struct survey_limits limits = {.bytes = GROUP_BYTES - TALLY_LIMIT * TALLY_UNIT,
                                                .entries = GROUP_ENTRIES - TALLY_LIMIT,
                                                .used_after = INT64_MIN};
    struct shared_survey survey = {.first_shard = group * SHARDS_PER_GROUP,
                                   .shard_count = SHARDS_PER_GROUP};
    path_format(survey.top, "%s/" SHARED_FORMAT, files->root);
    bool ok =
        shared_survey_take(&survey, error) && shared_survey_remove_oldest(&survey, &limits, error);
    ARRAY_FREE(&survey.files);
    return ok;
}

/* Adds an entry of `size` bytes to the tally at `path`. Returns whether the group is due for a
 * trim, as it also is if the tally is missing or cannot be written. */
static bool add_to_tally(const char *path, size_t size)
{
    static const char marks[LARGEST_ENTRY / TALLY_UNIT + 1];
    struct stat status;
    int fd = open(path, O_WRONLY | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return true;
    bool added =
        file_write_fd(fd, (struct span){marks, size / TALLY_UNIT + 1}) && fstat(fd, &status) == 0;
    return !file_close_after(fd, added) || !added || status.st_size >= TALLY_LIMIT;
}

static bool make_room(struct shared_store *store, const struct digest *key, size_t size,
                      struct error *error)
{
    const struct file_store *files = (struct file_store *)store;
    unsigned group = key->bytes[0] / SHARDS_PER_GROUP;
    char tally[PATH_MAX];
    path_format(tally, "%s/added.%02x", files->root, group);
    if (!add_to_tally(tally, size))
        return true;
    if (!trim_group(files, group, error))
        return false;
    int fd = open(tally, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
    if (fd >= 0)
        close(fd);
    return true;
}

const struct store_upkeep home_store_upkeep = {
    .prepare = prepare,
    .has_room = has_room,
    .after_refusal = after_refusal,
    .note_use = note_use,
    .make_room = make_room,
};
