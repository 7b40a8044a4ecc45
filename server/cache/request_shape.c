#include "server/cache/request_shape.h"

#include "common/files.h"
#include "server/base/alloc.h"
#include "server/manifest/base_dirs.h"

enum { PATH_LIMIT = 64 };

struct paths {
    struct span items[PATH_LIMIT];
    size_t count;
};

/* Notes `path` in the `struct paths` at `context`, and appends the path without its directory to
 * `out`. */
static void drop_directory(void *context, struct span path, enum path_site site, struct buffer *out)
{
    struct paths *paths = context;
    if (paths->count < PATH_LIMIT)
        paths->items[paths->count++] = path;
    if (site != SITE_DIRECTORY)
        buffer_append(out, path_base(path).data, path_base(path).size);
}

void request_shape_put(struct writer *summary, const struct keyed_request *keyed)
{
    const struct request *subject = key_subject(keyed);
    struct keyed_request bare = *keyed;
    struct paths paths = {.count = 0};
    msgpack_zone arena;
    if (!request_can_move(subject) || !msgpack_zone_init(&arena, MSGPACK_ZONE_CHUNK_SIZE))
        return;
    bare.request = *subject;
    bare.request.base_dirs.count = 0;
    bare.portable = NULL;
    if (request_respell(&bare.request, &arena, drop_directory, &paths)) {
        if (bare.request.source.data != subject->source.data ||
            bare.request.header_names.items != subject->header_names.items ||
            bare.request.header_texts.items != subject->header_texts.items)
            key_hash_contents(&bare, &arena);
        key_make(&bare);
        put_bytes(put_key(summary, "shape"), digest_span(&bare.key));
        put_list(put_key(summary, "paths"), (struct spans){paths.items, paths.count});
    }
    msgpack_zone_destroy(&arena);
}

/* Describes the move from the path `then` to the path `now`. The names that both paths end with are
 * cut off, which leaves the roots of the two trees. */
static char *describe_move(struct span now, struct span then)
{
    if (span_starts(now, span_of(BASE_DIR_ROOT)) != span_starts(then, span_of(BASE_DIR_ROOT)))
        return xformat("it was compiled with another WARMJIT_BASE_DIRS");
    while (span_equal(path_base(now), path_base(then)) && path_directory(now).size > 1 &&
           path_directory(then).size > 1) {
        now.size = path_directory(now).size - 1;
        then.size = path_directory(then).size - 1;
    }
    const char *hint = MOVED_TREE_HINT;
    if (span_starts(now, span_of(BASE_DIR_ROOT)))
        hint = "";
    return xformat("only a directory differs, as %.*s was %.*s%s", SPAN_ARG(now), SPAN_ARG(then),
                   hint);
}

char *request_shape_compare(wire_value now, wire_value then)
{
    struct span shape = get_bytes(get_field(now, "shape"));
    if (!shape.size || !span_equal(shape, get_bytes(get_field(then, "shape"))))
        return NULL;
    for (size_t i = 0; i < get_count(get_field(now, "paths")); i++) {
        struct span path = get_bytes(get_item(get_field(now, "paths"), i));
        struct span old_path = get_bytes(get_item(get_field(then, "paths"), i));
        if (!span_equal(path, old_path))
            return describe_move(path, old_path);
    }
    return NULL;
}
