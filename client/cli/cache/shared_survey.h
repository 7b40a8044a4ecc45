/* Walks a shared directory (see common/file_address.h) and lists the entries in that directory.
 *
 * The walk also removes litter: abandoned temporary files and leases, and empty directories of
 * keys. A name that warmjit would not have created is never entered or removed. Jobs may use the
 * directory meanwhile, so a file that vanishes during the walk is not an error. */
#ifndef CLIENT_CLI_CACHE_SHARED_SURVEY_H
#define CLIENT_CLI_CACHE_SHARED_SURVEY_H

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

struct survey {
    /* The caller sets these two fields, and zeroes the rest. */
    char top[PATH_MAX]; /* DIR/1, which holds the shards KK */
    bool clears;        /* the caller is going to remove every entry */

    bool has_key[SHARD_COUNT]; /* the shard holds a key, which shows that warmjit made the shard */
    ARRAY(struct stored_file) files;
    uint64_t bytes; /* the sum of the files' sizes */
};

/* Fills in `survey`. Free `survey->files` whether or not this succeeds. */
bool survey_take(struct survey *survey, struct error *error);

#endif
