#include "server/manifest/base_dirs.h"

#include <ctype.h>

#include "common/files.h"
#include "common/text.h"

_Static_assert(BASE_DIR_LIMIT <= sizeof(base_dir_set) * CHAR_BIT, "each has a bit");

/* The state of request_make_portable(). */
struct conversion {
    struct spans bases;
    base_dir_set named; /* the base directories under which some path of the request lies */
    bool ambiguous;     /* a real path starts with BASE_DIR_ROOT, and so looks portable already */
};

/* A source view is excluded, and so is any tool that rewrites the source, because the view's text
 * and the tool's line marks hold real paths. */
bool request_can_move(const struct request *request)
{
    return !request->links && !request->view && !(request->tools & ~(1U << TOOL_STD_HEADERS)) &&
           !(request->traits & (TRAIT_DIRECTORY | TRAIT_LINES | TRAIT_BYPASS));
}

size_t base_dir_of(struct spans bases, struct span path)
{
    size_t found = bases.count;
    for (size_t i = 0; i < bases.count; i++)
        if (bases.items[i].size && path_is_under(path, bases.items[i]) &&
            (found == bases.count || bases.items[i].size > bases.items[found].size))
            found = i;
    return found;
}

void base_dir_append_portable(struct spans bases, size_t base, struct span path, struct buffer *out)
{
    buffer_printf(out, BASE_DIR_ROOT "%zu%.*s", base + 1,
                  SPAN_ARG(span_from(path, bases.items[base].size)));
}

/* The callback for request_respell(). Appends the portable form of `path` to `out`, or `path`
 * unchanged if there is no portable form. */
static void spell_portably(void *context, struct span path, enum path_site site, struct buffer *out)
{
    struct conversion *conversion = context;
    struct spans bases = conversion->bases;
    size_t base = base_dir_of(bases, path);
    if (span_starts(path, span_of(BASE_DIR_ROOT)))
        conversion->ambiguous = true;
    /* NVRTC refuses an #include whose path is not UTF-8, but accepts such a path in an option. The
     * request with that #include must not share a key with a request that compiles. */
    if (base == bases.count || (site == SITE_DIRECTIVE && !text_is_utf8(bases.items[base]))) {
        buffer_append(out, path.data, path.size);
        return;
    }
    conversion->named |= (base_dir_set)1 << base;
    base_dir_append_portable(bases, base, path, out);
}

base_dir_set request_make_portable(struct request *request, msgpack_zone *arena)
{
    if (!request->base_dirs.count || !request_can_move(request))
        return 0;
    struct conversion conversion = {.bases = request->base_dirs};
    struct request portable = *request;
    request_respell(&portable, arena, spell_portably, &conversion);
    if (conversion.ambiguous)
        return 0;
    *request = portable;
    return conversion.named;
}

/* Appends `text` to `out`, replacing each portable prefix by the real base directory. Each space in
 * a base directory is written as `space`. Fails if a prefix refers to no base directory. */
static bool restore(struct spans bases, struct span text, const char *space, struct buffer *out)
{
    size_t root = strlen(BASE_DIR_ROOT);
    for (const char *found;
         text.size && (found = memmem(text.data, text.size, BASE_DIR_ROOT, root));) {
        buffer_append(out, text.data, (size_t)(found - text.data));
        text = span_from(text, (size_t)(found - text.data) + root);
        size_t number = 0;
        for (; text.size && isdigit((unsigned char)text.data[0]) && number <= bases.count;
             text = span_from(text, 1))
            number = number * 10 + (size_t)(text.data[0] - '0');
        if (!number || number > bases.count || !bases.items[number - 1].size)
            return false;
        buffer_append_replacing(out, bases.items[number - 1], " ", span_of(space));
    }
    buffer_append(out, text.data, text.size);
    return true;
}

bool base_dirs_restore(struct spans bases, struct span text, struct buffer *out)
{
    return restore(bases, text, " ", out);
}

bool base_dirs_restore_depfile(struct spans bases, struct span text, struct buffer *out)
{
    return restore(bases, text, "\\ ", out);
}

struct digest base_dirs_digest(struct spans bases, base_dir_set set)
{
    struct hasher hasher;
    hasher_begin(&hasher);
    for (size_t i = 0; i < bases.count; i++)
        if (set & (base_dir_set)1 << i)
            hasher_field(&hasher, (char)i, bases.items[i]);
    return hasher_end(&hasher);
}
