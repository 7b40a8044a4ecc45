/* A decoded result together with the bytes that the result points into. The index and every reply
 * that is being written share one, by reference count. */
#ifndef SERVER_CACHE_CACHED_RESULT_H
#define SERVER_CACHE_CACHED_RESULT_H

#include "protocol/result.h"
#include "server/base/alloc.h"
#include "server/cache/entry.h"

struct cached_result {
    struct refcount refcount;
    struct result result;
    int64_t compile_time; /* of a plain compile */
    int64_t
        spared_time;  /* the part of `compile_time` that a snapshot spared the original compile */
    bool memory_only; /* a failed compile that is not worth storing */
    bool is_entry;    /* the cache has admitted the result for the store, under `id` */
    struct entry_id id;
    struct provenance provenance; /* of these very bytes, since an entry can be replaced */
    char *miss_reason;   /* `explain`'s text, if this daemon compiled the result; or NULL */
    int64_t miss_row;    /* where `explain` keeps that text; only for the database's thread */
    const char *unsaved; /* why the result could not be stored, though meant to be; or NULL */
    struct buffer bytes;
    struct document document;
};

/* Decodes `bytes`, and takes ownership of the buffer. Returns a reference for the caller to
 * release(), or NULL if the bytes are malformed. */
struct cached_result *cached_result_decode(struct buffer bytes, int64_t compile_time);
/* Likewise, but copies `bytes`. */
struct cached_result *cached_result_copy(struct span bytes, int64_t compile_time);
/* Returns about how many bytes of memory `cached` holds. Accepts NULL. */
size_t cached_result_footprint(const struct cached_result *cached);

#endif
