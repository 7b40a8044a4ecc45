#include "server/cache/cached_result.h"

#include <stdlib.h>

static void destroy(struct refcount *refcount)
{
    struct cached_result *cached = (struct cached_result *)refcount;
    document_free(&cached->document);
    buffer_free(&cached->bytes);
    free(cached->miss_reason);
    free(cached);
}

struct cached_result *cached_result_decode(struct buffer bytes, int64_t compile_time)
{
    struct cached_result *cached = NEW(struct cached_result);
    struct error error;
    cached->refcount = (struct refcount){1, destroy};
    cached->bytes = bytes;
    cached->compile_time = compile_time;
    if (document_parse(&cached->document, xspan(&bytes), &error) &&
        result_get(&cached->result, &cached->document, &cached->document.root, &error))
        return cached;
    destroy(&cached->refcount);
    return NULL;
}

struct cached_result *cached_result_copy(struct span bytes, int64_t compile_time)
{
    struct buffer copy = {0};
    buffer_append(&copy, bytes.data, bytes.size);
    return cached_result_decode(copy, compile_time);
}

size_t cached_result_footprint(const struct cached_result *cached)
{
    enum { PARSED_SIZE = 2048 };
    if (!cached)
        return 0;
    return sizeof *cached + cached->bytes.capacity + PARSED_SIZE;
}
