#include "client/cli/cache/shared_directory.h"

#include <unistd.h>

#include "common/clock.h"
#include "common/file_address.h"
#include "common/files.h"
#include "common/histories.h"
#include "common/home_store.h"
#include "common/settings.h"
#include "common/shared_survey.h"

/* As a value for `used_after`, selects every entry for removal. */
#define EVERYTHING INT64_MAX

bool remote_is_writable(struct error *error)
{
    bool read_only = false;
    if (!setting_check_address(SETTING_REMOTE, error) ||
        !setting_flag(SETTING_REMOTE_READ_ONLY, &read_only, error))
        return false;
    if (read_only)
        return error_set(error, ERROR_INVALID, "WARMJIT_REMOTE_READ_ONLY is on");
    return true;
}

/* Sets `root` to the directory that WARMJIT_REMOTE names, and checks that directory. */
static bool find_named_directory(char root[PATH_MAX], struct error *error)
{
    struct span url = setting_address(SETTING_REMOTE);
    struct stat status;
    if (remote_address_kind(url) != SHARED_STORE_file)
        return error_set(error, ERROR_INVALID,
                         "--remote needs WARMJIT_REMOTE=file:///DIRECTORY or s3://BUCKET");
    file_address_path(url, root);
    if (stat(root, &status) != 0)
        return error_errno(error, ERROR_INVALID, "cannot use %s", root);
    return shared_directory_check(root, &status, error);
}

/* Checks the settings and the shared directory, and sets `top` to DIR/1. */
static bool find_directory(const struct home_report *home, char top[PATH_MAX], struct error *error)
{
    char named[PATH_MAX];
    const char *root = home->path;
    if (!remote_is_writable(error))
        return false;
    if (home->state == HOME_UNUSABLE) {
        *error = home->trouble;
        return false;
    }
    if (home->state == HOME_NOT_USED) {
        if (!find_named_directory(named, error))
            return false;
        root = named;
    }
    return path_format(top, "%s/" SHARED_FORMAT, root);
}

/* Removes the empty directories that warmjit created. The next upload creates the directories
 * again, with the permissions that the root has by then. */
static void remove_empty_shards(const struct shared_survey *survey)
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

/* Does the work of both commands. */
static bool remove_entries(const struct home_report *home, const struct survey_limits *limits,
                           struct writer *totals, struct error *error)
{
    struct shared_survey survey = {.clears = limits->used_after == EVERYTHING,
                                   .shard_count = SHARD_COUNT};
    bool done = find_directory(home, survey.top, error) && shared_survey_take(&survey, error) &&
                shared_survey_remove_oldest(&survey, limits, error);
    if (done && survey.clears)
        remove_empty_shards(&survey);
    map_begin(totals);
    put_uint(put_key(totals, "removed_entries"), survey.removed_files);
    put_uint(put_key(totals, "removed_bytes"), survey.removed_bytes);
    put_uint(put_key(totals, "entries"), survey.files.count - survey.removed_files);
    put_uint(put_key(totals, "bytes"), survey.bytes);
    ARRAY_FREE(&survey.files);
    return done;
}

bool shared_directory_shrink(const struct home_report *home, int64_t max_size, int64_t older_than,
                             struct writer *totals, struct error *error)
{
    struct survey_limits limits = {UINT64_MAX, UINT64_MAX, INT64_MIN};
    if (home->state != HOME_NOT_USED)
        limits = (struct survey_limits){HOME_STORE_MAX_BYTES, HOME_STORE_MAX_ENTRIES, INT64_MIN};
    if (max_size >= 0)
        limits.bytes = (uint64_t)max_size;
    if (older_than >= 0)
        limits.used_after = clock_wall() - older_than;
    return remove_entries(home, &limits, totals, error);
}

bool shared_directory_clear(const struct home_report *home, struct writer *totals,
                            struct error *error)
{
    return remove_entries(home, &(struct survey_limits){.used_after = EVERYTHING}, totals, error);
}

/* Only the owner of a shared directory has histories there. */
static bool remove_own_histories(const char *root, struct error *error)
{
    struct stat status;
    if (stat(root, &status) != 0 || status.st_uid != geteuid() || histories_remove(root))
        return true;
    return error_errno(error, ERROR_SERVICE, "cannot remove %s/" HISTORY_DIRECTORY, root);
}

bool shared_histories_remove(struct error *error)
{
    struct span url = setting_address(SETTING_REMOTE);
    char root[PATH_MAX];
    struct home_report home;
    if (!remote_is_writable(&(struct error){0}) || (!url.size && setting_text(SETTING_REMOTE)))
        return true;
    if (url.size && remote_address_kind(url) == SHARED_STORE_file) {
        file_address_path(url, root);
        if (!remove_own_histories(root, error))
            return false;
    }
    shared_examine_home_for_histories(&home);
    return home.state != HOME_PRESENT || remove_own_histories(home.path, error);
}
