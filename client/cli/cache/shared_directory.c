#include "client/cli/cache/shared_directory.h"

#include <stdlib.h>
#include <unistd.h>

#include "client/cli/cache/shared_survey.h"
#include "common/clock.h"
#include "common/file_address.h"
#include "common/files.h"
#include "common/settings.h"

/* As a value for `used_after`, selects every entry for removal. */
#define EVERYTHING INT64_MAX

struct removed {
    uint64_t files;
    uint64_t bytes;
};

static int by_use(const void *a, const void *b)
{
    int64_t first = ((const struct stored_file *)a)->used;
    int64_t second = ((const struct stored_file *)b)->used;
    return (first > second) - (first < second);
}

/* Removes every file that was not used after `used_after`, and then the next oldest files until
 * `max_size` is met. A file may resist removal, as another user's file does, and then newer files
 * go instead. Fails if either limit is not met in the end. */
static bool remove_oldest(struct survey *survey, uint64_t max_size, int64_t used_after,
                          struct removed *removed, struct error *error)
{
    size_t count = survey->files.count;
    struct stored_file *files = survey->files.items;
    bool refused = false;
    if (count)
        qsort(files, count, sizeof *files, by_use);
    for (size_t i = 0; i < count && (survey->bytes > max_size || files[i].used <= used_after);
         i++) {
        char path[PATH_MAX];
        path_format(path, "%s/%s", survey->top, files[i].name);
        if (unlink(path) != 0 && errno != ENOENT && errno != ESTALE) {
            error_errno(error, ERROR_SERVICE, "cannot remove %s", path);
            if (files[i].used <= used_after)
                refused = true;
            continue;
        }
        *strrchr(path, '/') = '\0';
        rmdir(path); /* succeeds only if that was the key's last file */
        survey->bytes -= files[i].size;
        removed->bytes += files[i].size;
        removed->files++;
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

/* Checks WARMJIT_REMOTE and the directory that the variable names, and sets `top` to DIR/1. */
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

/* Removes the empty directories that warmjit created. The next upload creates the directories
 * again, with the permissions that the root has by then. */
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

/* Does the work of both commands. To clear the directory, pass EVERYTHING for `used_after`. */
static bool remove_entries(uint64_t max_size, int64_t used_after, struct writer *totals,
                           struct error *error)
{
    struct survey survey = {.clears = used_after == EVERYTHING};
    struct removed removed = {0};
    bool done = find_directory(survey.top, error) && survey_take(&survey, error) &&
                remove_oldest(&survey, max_size, used_after, &removed, error);
    if (done && survey.clears)
        remove_empty_shards(&survey);
    map_begin(totals);
    put_uint(put_key(totals, "removed_entries"), removed.files);
    put_uint(put_key(totals, "removed_bytes"), removed.bytes);
    put_uint(put_key(totals, "entries"), survey.files.count - removed.files);
    put_uint(put_key(totals, "bytes"), survey.bytes);
    ARRAY_FREE(&survey.files);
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
