#include "client/cli/shared_directory.h"

#include <fts.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/file_address.h"
#include "common/files.h"
#include "common/settings.h"

/* Below the directory of the format. */
enum { LEVEL_SHARD = 1, LEVEL_KEY, LEVEL_FILE };
enum { DIGEST_LENGTH = 64, SHARD_COUNT = 256 };
#define HEX_DIGITS "0123456789abcdef"

/* Longer than any compile, or any disagreement between clocks, is likely to be. */
#define ABANDONED_AFTER (SECOND * 60 * 60 * 24)
/* No entry was used after this time. */
#define EVERYTHING INT64_MAX

struct stored_file {
    int64_t used;
    uint64_t size;
    char name[3 + DIGEST_LENGTH + 1 + DIGEST_LENGTH + 1]; /* KK/KEY/MANIFEST */
};

struct survey {
    char top[PATH_MAX];
    bool clears;
    bool has_key[SHARD_COUNT]; /* which shows that the shard's directory is warmjit's */
    struct buffer files;
    uint64_t bytes;
    uint64_t removed_files;
    uint64_t removed_bytes;
};

static bool is_hex(const char *name, size_t length)
{
    return strspn(name, HEX_DIGITS) == length && !name[length];
}

/* Whether `name` is `prefix` and then `count` numbers, in hex and with dots between. */
static bool is_numbered(const char *name, const char *prefix, unsigned count)
{
    if (strncmp(name, prefix, strlen(prefix)) != 0)
        return false;
    for (name += strlen(prefix);; name++) {
        size_t digits = strspn(name, HEX_DIGITS);
        name += digits;
        if (!digits || --count == 0 || *name != '.')
            return digits && !count && !*name;
    }
}

/* A file that is being written holds what an entry does, so clearing does not wait for its age. */
static bool is_litter(const struct survey *survey, const char *name, int64_t used)
{
    bool is_abandoned = used < clock_wall() - ABANDONED_AFTER;
    if (is_numbered(name, SHARED_NEW, 2))
        return is_abandoned || survey->clears;
    return is_abandoned &&
           (is_numbered(name, SHARED_LEASE, 1) || is_numbered(name, SHARED_ALIVE, 4));
}

/* Whether `entry` has the name and the place of a shard's or a key's directory. */
static bool is_named_as_directory(const FTSENT *entry)
{
    if (entry->fts_level == LEVEL_SHARD)
        return is_hex(entry->fts_name, 2);
    return entry->fts_level == LEVEL_KEY && is_hex(entry->fts_name, DIGEST_LENGTH) &&
           strncmp(entry->fts_name, entry->fts_parent->fts_name, 2) == 0;
}

/* Reading an entry writes nothing, so this is as much as the file system has noted by itself. */
static int64_t last_use(const struct stat *status)
{
    int64_t read = clock_nanoseconds(status->st_atim);
    int64_t written = clock_nanoseconds(status->st_mtim);
    return read > written ? read : written;
}

static void visit_file(struct survey *survey, const FTSENT *entry)
{
    struct stored_file file = {last_use(entry->fts_statp), (uint64_t)entry->fts_statp->st_size, ""};
    if (is_hex(entry->fts_name, DIGEST_LENGTH)) {
        memcpy(file.name, entry->fts_path + strlen(survey->top) + 1, sizeof file.name);
        buffer_append(&survey->files, &file, sizeof file);
        survey->bytes += file.size;
    } else if (is_litter(survey, entry->fts_name, file.used)) {
        unlink(entry->fts_path);
        entry->fts_parent->fts_number--;
    }
}

/* A directory's `fts_number` counts what is in it. */
static bool visit(struct survey *survey, FTS *walk, FTSENT *entry, struct error *error)
{
    int kind = entry->fts_info;
    if (kind == FTS_DNR || kind == FTS_ERR || kind == FTS_NS) {
        errno = entry->fts_errno;
        return errno == ENOENT || errno == ESTALE ||
               error_errno(error, ERROR_SERVICE, "cannot read %s", entry->fts_path);
    }
    /* Nodes find entries through such a link, but it might lead to files that are not warmjit's. */
    if (kind == FTS_SL && survey->clears && is_named_as_directory(entry))
        return error_set(error, ERROR_SERVICE, "%s is a symbolic link; remove it first",
                         entry->fts_path);
    if (kind == FTS_D && entry->fts_level == LEVEL_KEY && is_named_as_directory(entry))
        survey->has_key[strtoul(entry->fts_parent->fts_name, NULL, 16)] = true;
    if (kind == FTS_D && entry->fts_level && !is_named_as_directory(entry)) {
        entry->fts_number = 1;
        fts_set(walk, entry, FTS_SKIP);
    }
    if (kind == FTS_DP && entry->fts_level == LEVEL_KEY && !entry->fts_number)
        rmdir(entry->fts_path);
    entry->fts_parent->fts_number++;
    if (kind == FTS_F && entry->fts_level == LEVEL_FILE)
        visit_file(survey, entry);
    return true;
}

static bool take_survey(struct survey *survey, struct error *error)
{
    FTS *walk =
        fts_open((char *[]){survey->top, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    if (!walk)
        return error_errno(error, ERROR_SERVICE, "cannot read %s", survey->top);
    bool ok = true;
    for (FTSENT *entry; ok && (entry = fts_read(walk));)
        ok = visit(survey, walk, entry, error);
    fts_close(walk);
    return ok && (!survey->files.failed || error_set(error, ERROR_SERVICE, "out of memory"));
}

static int by_use(const void *a, const void *b)
{
    int64_t first = ((const struct stored_file *)a)->used;
    int64_t second = ((const struct stored_file *)b)->used;
    return (first > second) - (first < second);
}

/* One that cannot be removed, as another user's may not, is made up for with others. */
static bool remove_oldest(struct survey *survey, uint64_t max_size, int64_t used_after,
                          struct error *error)
{
    size_t count = survey->files.size / sizeof(struct stored_file);
    struct stored_file *files = (void *)survey->files.data;
    bool refused = false;
    if (count)
        qsort(files, count, sizeof *files, by_use);
    for (size_t i = 0; i < count && (survey->bytes > max_size || files[i].used <= used_after);
         i++) {
        char path[PATH_MAX];
        path_format(path, "%s/%s", survey->top, files[i].name);
        if (unlink(path) != 0 && errno != ENOENT && errno != ESTALE) {
            error_errno(error, ERROR_SERVICE, "cannot remove %s", path);
            refused |= files[i].used <= used_after;
            continue;
        }
        *strrchr(path, '/') = '\0';
        rmdir(path);
        survey->bytes -= files[i].size;
        survey->removed_bytes += files[i].size;
        survey->removed_files++;
    }
    return !refused && survey->bytes <= max_size;
}

bool remote_is_writable(struct error *error)
{
    struct span url = span_of(setting_text(SETTING_REMOTE));
    bool read_only = false;
    if (!remote_address_check(url, error) ||
        !setting_flag(SETTING_REMOTE_READ_ONLY, &read_only, error))
        return false;
    if (read_only)
        return error_set(error, ERROR_INVALID, "WARMJIT_REMOTE_READ_ONLY is on");
    return true;
}

static bool find_directory(char top[PATH_MAX], struct error *error)
{
    struct span url = span_of(setting_text(SETTING_REMOTE));
    char root[PATH_MAX];
    struct stat status;
    if (url.size && !remote_is_writable(error))
        return false;
    if (remote_address_kind(url) != SHARED_STORE_file)
        return error_set(error, ERROR_INVALID,
                         "--remote needs WARMJIT_REMOTE=file:///DIRECTORY; a server keeps to a "
                         "limit of its own");
    file_address_path(url, root);
    if (stat(root, &status) != 0)
        return error_errno(error, ERROR_INVALID, "cannot use %s", root);
    return shared_directory_check(root, &status, error) &&
           path_format(top, "%s/" SHARED_FORMAT, root);
}

/* The next upload makes these again, with the permissions that the root has by then. */
static void remove_empty_shards(const struct survey *survey)
{
    char path[PATH_MAX];
    bool removed_any = false;
    for (unsigned shard = 0; shard < SHARD_COUNT; shard++)
        if (survey->has_key[shard] && path_format(path, "%s/%02x", survey->top, shard) &&
            rmdir(path) == 0)
            removed_any = true;
    if (removed_any)
        rmdir(survey->top);
}

/* `used_after` is EVERYTHING to clear the directory. */
static bool remove_entries(uint64_t max_size, int64_t used_after, struct writer *totals,
                           struct error *error)
{
    struct survey survey = {.clears = used_after == EVERYTHING};
    bool done = find_directory(survey.top, error) && take_survey(&survey, error) &&
                remove_oldest(&survey, max_size, used_after, error);
    if (done && survey.clears)
        remove_empty_shards(&survey);
    map_begin(totals);
    put_uint(put_key(totals, "removed_entries"), survey.removed_files);
    put_uint(put_key(totals, "removed_bytes"), survey.removed_bytes);
    put_uint(put_key(totals, "entries"),
             survey.files.size / sizeof(struct stored_file) - survey.removed_files);
    put_uint(put_key(totals, "bytes"), survey.bytes);
    buffer_free(&survey.files);
    return done;
}

bool shared_directory_shrink(int64_t max_size, int64_t older_than, struct writer *totals,
                             struct error *error)
{
    if (max_size < 0 && older_than < 0)
        return error_set(error, ERROR_INVALID, "--remote needs --max-size or --older-than");
    int64_t used_after = INT64_MIN;
    if (older_than >= 0)
        used_after = clock_wall() - older_than;
    return remove_entries((uint64_t)max_size, used_after, totals, error);
}

bool shared_directory_clear(struct writer *totals, struct error *error)
{
    return remove_entries(0, EVERYTHING, totals, error);
}
