/* A result and the bytes behind it, shared by the cache and every reply that is being written. */
#ifndef SERVER_CACHE_CACHED_RESULT_H
#define SERVER_CACHE_CACHED_RESULT_H

#include "protocol/result.h"
#include "server/base/alloc.h"
#include "server/cache/entry.h"

struct cached_result {
    struct refcount refcount;
    struct result result;
    int64_t compile_time;
    bool memory_only; /* it is a failure that is not worth storing */
    bool is_entry;    /* or else the cache has taken it, under this id */
    struct entry_id id;
    char *miss_reason;   /* as `explain` has it, if this daemon compiled it; or NULL */
    const char *unsaved; /* why it will not outlast the daemon, though it should; or NULL */
    struct buffer bytes;
    struct document document;
};

/* Both return a reference for the caller to release(), or NULL if the bytes are no result. The
 * first takes them, and the second copies them. */
struct cached_result *cached_result_decode(struct buffer bytes, int64_t compile_time);
struct cached_result *cached_result_copy(struct span bytes, int64_t compile_time);
/* The bytes of memory that it holds. Accepts NULL. */
size_t cached_result_footprint(const struct cached_result *cached);

#endif
