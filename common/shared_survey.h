/* Walks a shared directory (see common/file_address.h) and lists the entries in that directory, so
 * that the least recently used can be removed. `warmjit gc` and the daemon both use this module.
 *
 * The walk also removes litter: abandoned temporary files and leases, and empty directories of
 * keys. A name that warmjit would not have created is never entered or removed. Jobs may use the
 * directory meanwhile, so a file that vanishes during the walk is not an error. */
#ifndef COMMON_SHARED_SURVEY_H
#define COMMON_SHARED_SURVEY_H

#include <limits.h>

#include "common/array.h"
#include "common/error.h"

enum { DIGEST_LENGTH = 64, SHARD_COUNT = 256 };

/* The file of one entry. */
struct stored_file {
    int64_t used; /* when the file was last read or written, in nanoseconds since 1970 */
    uint64_t size;
    char name[3 + DIGEST_LENGTH + 1 + DIGEST_LENGTH + 1]; /* KK/KEY/MANIFEST */
};

struct shared_survey {
    /* The caller sets these four fields, and zeroes the rest. */
    char top[PATH_MAX];   /* DIR/1, which holds the shards KK */
    bool clears;          /* the caller is going to remove every entry */
    unsigned first_shard; /* the walk enters only this range of shards */
    unsigned shard_count;

    bool has_key[SHARD_COUNT]; /* the shard holds a key, which shows that warmjit made the shard */
    ARRAY(struct stored_file) files;
    uint64_t bytes; /* the sum of the sizes of the files that have not been removed */
    uint64_t removed_files;
    uint64_t removed_bytes;
};

/* What may remain after shared_survey_remove_oldest(). */
struct survey_limits {
    uint64_t bytes;
    uint64_t entries;
    int64_t used_after; /* in nanoseconds since 1970 */
};

/* Fills in `survey`. Free `survey->files` whether or not this succeeds. */
bool shared_survey_take(struct shared_survey *survey, struct error *error);
/* Removes the surveyed files that were not used after `limits->used_after`, and then the next
 * oldest files until the other limits are met. A file may resist removal, as another user's file
 * does, and then newer files go instead. Fails if any limit is not met in the end. */
bool shared_survey_remove_oldest(struct shared_survey *survey, const struct survey_limits *limits,
                                 struct error *error);

#endif
