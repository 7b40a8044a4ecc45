#include "server/history/fingerprint.h"

#include <ctype.h>

#include "common/paths.h"
#include "server/base/alloc.h"
#include "server/base/digest.h"
#include "server/manifest/request_paths.h"

/* Whether `word` holds `prefix` and then a digit, as "-arch=sm_90" does for "sm_". */
static bool has_numbered(struct span word, const char *prefix)
{
    size_t length = strlen(prefix);
    for (const char *found; word.size && (found = memmem(word.data, word.size, prefix, length));) {
        word = span_from(word, (size_t)(found - word.data) + length);
        if (word.size && isdigit((unsigned char)word.data[0]))
            return true;
    }
    return false;
}

static bool names_path_or_target(struct span word)
{
    for (size_t i = 0; i < COMPILER_COUNT; i++)
        for (const char *const *prefix = compilers[i]->targets; *prefix; prefix++)
            if (has_numbered(word, *prefix))
                return true;
    return span_contains(word, "/");
}

bool option_is_surroundings(struct spans options, size_t index)
{
    if (names_path_or_target(options.items[index]))
        return true;
    /* An option goes with a value that is the next word, as in "-I /usr/include". */
    return index + 1 < options.count && !span_starts(options.items[index + 1], span_of("-")) &&
           names_path_or_target(options.items[index + 1]);
}

static void drop_directory(void *context, struct span path, enum path_site site, struct buffer *out)
{
    (void)context;
    (void)site;
    buffer_printf(out, "/%.*s", SPAN_ARG(path_base(path)));
}

static void add_texts(struct hasher *hasher, const struct request *request)
{
    msgpack_zone *arena = xarena_new();
    struct request bare = *request;
    bare.options = bare.header_texts = (struct spans){0};
    request_respell(&bare, arena, drop_directory, NULL);
    if (!bare.movable_source)
        hasher_field(hasher, 'n', bare.name);
    hasher_field(hasher, 's', bare.source);
    hasher_list(hasher, 'h', bare.header_names);
    hasher_list(hasher, 'x', bare.name_expressions);
    msgpack_zone_free(arena);
}

static void add_inputs(struct hasher *hasher, struct link_inputs inputs, const fingerprint *makers)
{
    for (size_t i = 0; i < inputs.count; i++) {
        hasher_field(hasher, 'n', path_base(inputs.items[i].name));
        if (makers[i])
            hasher_field(hasher, 'm', (struct span){(const char *)&makers[i], sizeof makers[i]});
        else
            hasher_field(hasher, 'd', inputs.items[i].data);
    }
}

fingerprint fingerprint_of(const struct request *request, const fingerprint *makers)
{
    const char flags[] = {(char)request->tools, (char)request->scratch,
                          (char)request->movable_source};
    struct hasher hasher;
    hasher_begin(&hasher);
    hasher_field(&hasher, 'c', span_of(request->toolchain.compiler->name));
    hasher_field(&hasher, 'f', (struct span){flags, sizeof flags});
    for (size_t i = 0; i < request->options.count; i++)
        if (!option_is_surroundings(request->options, i))
            hasher_field(&hasher, 'o', request->options.items[i]);
    if (request->links)
        add_inputs(&hasher, request->inputs, makers);
    else
        add_texts(&hasher, request);
    struct digest digest = hasher_end(&hasher);
    return digest_prefix(&digest) | 1;
}

bool fingerprints_include(struct fingerprints list, fingerprint wanted)
{
    for (size_t i = 0; i < list.count; i++)
        if (list.items[i] == wanted)
            return true;
    return false;
}
