/* The cache is a header, a table of rows, and then the strings to which the rows point. Before
 * glibc 2.32, a table in an older format comes first. */
#include "server/manifest/loader_cache.h"

#include <errno.h>

#include "common/files.h"

#define MAGIC "glibc-ld.so.cache1.1"

struct header {
    char magic[sizeof MAGIC - 1];
    uint32_t row_count;
    uint32_t unused[6];
};

struct row {
    uint32_t flags;
    uint32_t name; /* `name` and `path` are offsets from the start of the header */
    uint32_t path;
    uint32_t unused[3];
};

struct span loader_cache_library(const char *path)
{
    if (!span_starts(span_of(path), span_of(LOADER_CACHE "/")))
        return (struct span){0};
    return span_of(path + strlen(LOADER_CACHE "/"));
}

static struct span string_at(struct span cache, uint32_t offset)
{
    if (offset >= cache.size)
        return span_of("");
    struct span rest = span_from(cache, offset);
    return span_cut(&rest, '\0');
}

bool loader_cache_find_paths(struct span file, struct span library, struct buffer *paths)
{
    const char *start = memmem(file.data, file.size, MAGIC, strlen(MAGIC));
    if (!start)
        return false;
    struct span cache = span_from(file, (size_t)(start - file.data));
    struct header header;
    if (cache.size < sizeof header)
        return false;
    memcpy(&header, cache.data, sizeof header);
    if (header.row_count > (cache.size - sizeof header) / sizeof(struct row))
        return false;

    for (size_t i = 0; i < header.row_count; i++) {
        struct row row;
        memcpy(&row, cache.data + sizeof header + i * sizeof row, sizeof row);
        if (!span_equal(string_at(cache, row.name), library))
            continue;
        struct span path = string_at(cache, row.path);
        buffer_append(paths, path.data, path.size);
        buffer_append(paths, "", 1);
    }
    return !paths->failed;
}

bool loader_cache_look_up(struct span library, struct buffer *paths)
{
    struct buffer file = {0};
    bool found;
    if (file_read(LOADER_CACHE, &file))
        found = loader_cache_find_paths(buffer_span(&file), library, paths);
    else
        found = errno == ENOENT;
    buffer_free(&file);
    return found;
}
