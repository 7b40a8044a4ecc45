#include "common/shared_survey.h"

#include <fts.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/file_address.h"
#include "common/paths.h"

/* How deep each kind of name lies below the survey's `top`. */
enum { LEVEL_SHARD = 1, LEVEL_KEY, LEVEL_FILE };
#define HEX_DIGITS "0123456789abcdef"

/* A temporary file or a lease of this age is litter. No compile is likely to take this long, and no
 * two clocks are likely to disagree by this much. */
#define ABANDONED_AFTER (SECOND * 60 * 60 * 24)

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

/* Whether the file `name` is a temporary file or a lease that should be removed. A temporary file
 * holds the same data as an entry, so clearing the directory removes such a file at any age. */
static bool is_litter(const struct shared_survey *survey, const char *name, int64_t used)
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

static bool is_outside_range(const struct shared_survey *survey, const FTSENT *directory)
{
    if (directory->fts_level != LEVEL_SHARD)
        return false;
    unsigned long shard = strtoul(directory->fts_name, NULL, 16);
    return shard < survey->first_shard || shard >= survey->first_shard + survey->shard_count;
}

/* Returns when a file was last used. Except in the home store, warmjit writes nothing when it reads
 * an entry, so the answer is only as good as the file system's access times. */
static int64_t last_use(const struct stat *status)
{
    int64_t read = clock_nanoseconds(status->st_atim);
    int64_t written = clock_nanoseconds(status->st_mtim);
    if (read > written)
        return read;
    return written;
}

/* Lists a file in a key's directory if the file is an entry, or removes the file if it is litter.
 */
static void visit_file(struct shared_survey *survey, const FTSENT *entry)
{
    struct stored_file file = {last_use(entry->fts_statp), (uint64_t)entry->fts_statp->st_size, ""};
    if (is_hex(entry->fts_name, DIGEST_LENGTH)) {
        memcpy(file.name, entry->fts_path + strlen(survey->top) + 1, sizeof file.name);
        ARRAY_PUSH(&survey->files, file);
        survey->bytes += file.size;
    } else if (is_litter(survey, entry->fts_name, file.used)) {
        unlink(entry->fts_path);
        entry->fts_parent->fts_number--;
    }
}

/* Handles one step of the walk. A directory's `fts_number` counts the names left in the directory,
 * so that an empty directory can be removed on the way out. */
static bool visit(struct shared_survey *survey, FTS *walk, FTSENT *entry, struct error *error)
{
    int kind = entry->fts_info;
    if (kind == FTS_DNR || kind == FTS_ERR || kind == FTS_NS) {
        errno = entry->fts_errno;
        if (errno == ENOENT || errno == ESTALE)
            return true;
        return error_errno(error, ERROR_SERVICE, "cannot read %s", entry->fts_path);
    }
    /* Nodes would still find entries through such a link, so the store would not be clear. But
     * following the link could remove files that are not warmjit's. */
    if (kind == FTS_SL && survey->clears && is_named_as_directory(entry))
        return error_set(error, ERROR_SERVICE, "%s is a symbolic link; remove it first",
                         entry->fts_path);
    if (kind == FTS_D && entry->fts_level == LEVEL_KEY && is_named_as_directory(entry))
        survey->has_key[strtoul(entry->fts_parent->fts_name, NULL, 16)] = true;
    if (kind == FTS_D && entry->fts_level &&
        (!is_named_as_directory(entry) || is_outside_range(survey, entry))) {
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

bool shared_survey_take(struct shared_survey *survey, struct error *error)
{
    FTS *walk =
        fts_open((char *[]){survey->top, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    if (!walk)
        return error_errno(error, ERROR_SERVICE, "cannot read %s", survey->top);
    bool ok = true;
    for (FTSENT *entry; ok && (entry = fts_read(walk));)
        ok = visit(survey, walk, entry, error);
    fts_close(walk);
    if (ok && survey->files.failed)
        return error_set(error, ERROR_SERVICE, "out of memory");
    return ok;
}

static int by_use(const void *a, const void *b)
{
    int64_t first = ((const struct stored_file *)a)->used;
    int64_t second = ((const struct stored_file *)b)->used;
    return (first > second) - (first < second);
}

static bool is_too_large(const struct shared_survey *survey, const struct survey_limits *limits)
{
    return survey->bytes > limits->bytes ||
           survey->files.count - survey->removed_files > limits->entries;
}

bool shared_survey_remove_oldest(struct shared_survey *survey, const struct survey_limits *limits,
                                 struct error *error)
{
    size_t count = survey->files.count;
    struct stored_file *files = survey->files.items;
    bool refused = false;
    if (count)
        qsort(files, count, sizeof *files, by_use);
    for (size_t i = 0; i < count; i++) {
        bool is_too_old = files[i].used <= limits->used_after;
        if (!is_too_old && !is_too_large(survey, limits))
            break;
        char path[PATH_MAX];
        path_format(path, "%s/%s", survey->top, files[i].name);
        if (unlink(path) != 0 && errno != ENOENT && errno != ESTALE) {
            error_errno(error, ERROR_SERVICE, "cannot remove %s", path);
            if (is_too_old)
                refused = true;
            continue;
        }
        *strrchr(path, '/') = '\0';
        rmdir(path); /* succeeds only if that was the key's last file */
        survey->bytes -= files[i].size;
        survey->removed_bytes += files[i].size;
        survey->removed_files++;
    }
    return !refused && !is_too_large(survey, limits);
}
