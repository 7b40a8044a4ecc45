/* Encodes and decodes manifests, in the format that manifest.h sets out. */
#include <stdlib.h>

#include "protocol/wire.h"
#include "server/base/alloc.h"
#include "server/manifest/manifest.h"

enum manifest_item {
    MANIFEST_TIMED,
    MANIFEST_DIRECTORY,
    MANIFEST_DEPENDENCIES,
    MANIFEST_REVISION_NUMBER,
    MANIFEST_PORTABLE,
    MANIFEST_PIN,
    MANIFEST_DETAILS,
    MANIFEST_SPELLINGS,
    MANIFEST_ITEM_COUNT,
};

enum dependency_item {
    ITEM_PATH,
    ITEM_KIND,
    ITEM_DIGEST,
    ITEM_SAME_AS,
    ITEM_SIZE,
    ITEM_MTIME,
    ITEM_DEVICE,
    ITEM_INODE,
    ITEM_CTIME,
    ITEM_SETTLED,
    ITEM_MOUNT,
    ITEM_COUNT,
};

static void put_dependency(struct writer *writer, const struct dependency *dependency, bool timed,
                           bool stamped)
{
    const struct path_state *state = &dependency->state;
    enum dependency_item items = ITEM_SIZE;
    if (stamped)
        items = ITEM_COUNT;
    else if (timed && state->kind == PATH_FILE)
        items = ITEM_DEVICE;
    put_array(writer, items);
    put_bytes(writer, span_of(dependency->path));
    put_uint(writer, state->kind);
    struct span digest = {0};
    if (state->hashed)
        digest = digest_span(&state->digest);
    put_bytes(writer, digest);
    put_uint(writer, dependency->same_as);
    if (items > ITEM_SIZE) {
        put_uint(writer, state->stamp.size);
        put_int(writer, state->stamp.mtime);
    }
    if (items > ITEM_DEVICE) {
        put_uint(writer, state->stamp.device);
        put_uint(writer, state->stamp.inode);
        put_int(writer, state->stamp.ctime);
        put_bool(writer, state->settled);
        put_uint(writer, state->mount);
    }
}

static void put_pin(struct writer *writer, const struct pin *pin)
{
    if (!pin->set) {
        put_nil(writer);
        return;
    }
    put_array(writer, 3);
    put_uint(writer, pin->set);
    put_bytes(writer, digest_span(&pin->digest));
    put_bytes(writer, span_of(pin->reason));
}

static void put_details(struct writer *writer, const struct manifest *manifest)
{
    put_array(writer, manifest->count);
    for (size_t i = 0; i < manifest->count; i++) {
        const struct dependency_details *details = &manifest->dependencies[i].details;
        put_array(writer, 3);
        put_uint(writer, details->twin);
        put_uint(writer, details->real_path);
        put_bool(writer, details->executable);
    }
}

static bool has_spellings(const struct manifest *manifest)
{
    for (size_t i = 0; i < SPELLING_COUNT; i++)
        if (manifest->spellings[i])
            return true;
    return false;
}

static void put_spellings(struct writer *writer, const struct manifest *manifest)
{
    put_array(writer, SPELLING_COUNT);
    for (size_t i = 0; i < SPELLING_COUNT; i++)
        put_bytes(writer, span_of(manifest->spellings[i]));
}

void manifest_encode(const struct manifest *manifest, bool stamped, struct buffer *out)
{
    struct writer writer = {.bytes = *out};
    enum manifest_item items = MANIFEST_PORTABLE;
    if (has_spellings(manifest))
        items = MANIFEST_ITEM_COUNT;
    else if (manifest->has_details)
        items = MANIFEST_SPELLINGS;
    else if (manifest->portable || manifest->pin.set)
        items = MANIFEST_DETAILS;
    put_array(&writer, items);
    put_bool(&writer, manifest->timed);
    put_bytes(&writer, span_of(manifest->directory));
    put_array(&writer, manifest->count);
    for (size_t i = 0; i < manifest->count; i++)
        put_dependency(&writer, &manifest->dependencies[i], manifest->timed, stamped);
    put_uint(&writer, MANIFEST_REVISION);
    if (items > MANIFEST_PORTABLE) {
        put_bool(&writer, manifest->portable);
        put_pin(&writer, &manifest->pin);
    }
    if (items > MANIFEST_DETAILS)
        put_details(&writer, manifest);
    if (items > MANIFEST_SPELLINGS)
        put_spellings(&writer, manifest);
    *out = writer.bytes;
}

/* Copies `text` to the zeroed space at `*arena`, and advances `*arena` past the copy and a NUL.
 * Returns the copy, or NULL if the data of `text` is NULL. */
static const char *copy_to_arena(char **arena, struct span text)
{
    if (!text.data)
        return NULL;
    const char *copy = memcpy(*arena, text.data, text.size);
    *arena += text.size + 1;
    return copy;
}

static bool get_dependency(struct dependency *dependency, wire_value items, char **arena)
{
    uint64_t kind = get_uint(get_item(items, ITEM_KIND));
    if (kind > PATH_OTHER)
        kind = PATH_OTHER;
    dependency->path = copy_to_arena(arena, get_bytes(get_item(items, ITEM_PATH)));
    dependency->same_as = (uint32_t)get_uint(get_item(items, ITEM_SAME_AS));
    dependency->state = (struct path_state){
        .kind = (enum path_kind)kind,
        .settled = get_bool(get_item(items, ITEM_SETTLED)),
        .mount = get_uint(get_item(items, ITEM_MOUNT)),
        .stamp = {.device = get_uint(get_item(items, ITEM_DEVICE)),
                  .inode = get_uint(get_item(items, ITEM_INODE)),
                  .size = get_uint(get_item(items, ITEM_SIZE)),
                  .mtime = get_int(get_item(items, ITEM_MTIME)),
                  .ctime = get_int(get_item(items, ITEM_CTIME))},
    };
    dependency->state.hashed =
        digest_read(&dependency->state.digest, get_bytes(get_item(items, ITEM_DIGEST)));
    return dependency->path && get_count(items) >= ITEM_SIZE;
}

static struct dependency_details get_details(wire_value items)
{
    return (struct dependency_details){.twin = (uint32_t)get_uint(get_item(items, 0)),
                                       .real_path = get_uint(get_item(items, 1)),
                                       .executable = get_bool(get_item(items, 2))};
}

static struct manifest *get_manifest(wire_value root)
{
    struct span directory = get_bytes(get_item(root, MANIFEST_DIRECTORY));
    wire_value dependencies = get_item(root, MANIFEST_DEPENDENCIES);
    if (!dependencies || dependencies->type != MSGPACK_OBJECT_ARRAY)
        return NULL;
    size_t count = get_count(dependencies);
    wire_value pin = get_item(root, MANIFEST_PIN);
    struct span reason = get_bytes(get_item(pin, 2));
    if (!reason.data)
        reason = span_of("");
    /* The allocation holds the struct, then the dependencies, then all the strings. */
    size_t size = sizeof(struct manifest) + count * sizeof(struct dependency) + directory.size + 1 +
                  reason.size + 1;
    for (size_t i = 0; i < count; i++)
        size += get_bytes(get_item(get_item(dependencies, i), ITEM_PATH)).size + 1;
    wire_value spellings = get_item(root, MANIFEST_SPELLINGS);
    for (size_t i = 0; i < SPELLING_COUNT; i++)
        size += get_bytes(get_item(spellings, i)).size + 1;

    struct manifest *manifest = xcalloc(size, 1);
    manifest->dependencies = (struct dependency *)(manifest + 1);
    char *arena = (char *)(manifest->dependencies + count);
    manifest->count = count;
    manifest->timed = get_bool(get_item(root, MANIFEST_TIMED));
    manifest->directory = copy_to_arena(&arena, directory);
    manifest->revision = (unsigned)get_uint(get_item(root, MANIFEST_REVISION_NUMBER));
    manifest->portable = get_bool(get_item(root, MANIFEST_PORTABLE));
    manifest->pin.set = get_uint(get_item(pin, 0));
    digest_read(&manifest->pin.digest, get_bytes(get_item(pin, 1)));
    manifest->pin.reason = copy_to_arena(&arena, reason);
    for (size_t i = 0; i < SPELLING_COUNT; i++)
        manifest->spellings[i] = copy_to_arena(&arena, get_bytes(get_item(spellings, i)));
    manifest->footprint = size;
    wire_value details = get_item(root, MANIFEST_DETAILS);
    manifest->has_details = details != NULL;
    for (size_t i = 0; i < count; i++) {
        manifest->dependencies[i].details = get_details(get_item(details, i));
        if (!get_dependency(&manifest->dependencies[i], get_item(dependencies, i), &arena)) {
            free(manifest);
            return NULL;
        }
    }
    return manifest;
}

struct manifest *manifest_decode(struct span bytes)
{
    struct document document;
    struct error error;
    if (!document_parse(&document, bytes, &error))
        return NULL;
    struct manifest *manifest = get_manifest(&document.root);
    document_free(&document);
    return manifest;
}
