#include "server/manifest/manifest.h"

#include <stdlib.h>

#include "protocol/wire.h"
#include "server/base/alloc.h"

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

/* For each path state, the index of the first that names the same file. The caller frees it. */
static uint32_t *find_links(const struct path_state *const *states, size_t count)
{
    size_t size = 2 * count + 1;
    uint32_t *slots = xcalloc(size, sizeof *slots); /* open addressing: index + 1, or 0 */
    uint32_t *first = xcalloc(count, sizeof *first);
    for (uint32_t i = 0; i < count; i++) {
        const struct stamp *stamp = &states[i]->stamp;
        first[i] = i;
        if (states[i]->kind == PATH_ABSENT)
            continue;
        size_t slot = (stamp->inode * UINT64_C(0x9e3779b97f4a7c15) >> 16) % size;
        while (slots[slot] && !stamp_same_file(&states[slots[slot] - 1]->stamp, stamp))
            slot = (slot + 1) % size;
        if (!slots[slot])
            slots[slot] = i + 1;
        first[i] = slots[slot] - 1;
    }
    free(slots);
    return first;
}

void manifest_link(struct manifest *manifest)
{
    const struct path_state **states = xcalloc(manifest->count, sizeof(const struct path_state *));
    for (size_t i = 0; i < manifest->count; i++)
        states[i] = &manifest->dependencies[i].state;
    uint32_t *first = find_links(states, manifest->count);
    for (size_t i = 0; i < manifest->count; i++)
        manifest->dependencies[i].same_as = first[i];
    free(first);
    free(states);
}

const struct dependency *manifest_relinked(const struct manifest *manifest,
                                           const struct path_state *const *now)
{
    uint32_t *first = find_links(now, manifest->count);
    size_t i = 0;
    while (i < manifest->count && first[i] == manifest->dependencies[i].same_as)
        i++;
    free(first);
    return i < manifest->count ? &manifest->dependencies[i] : NULL;
}

static const char *change_of_kind(enum path_kind then, enum path_kind now)
{
    if (now == PATH_ABSENT)
        return "was removed";
    if (then == PATH_ABSENT)
        return "now exists";
    return now == PATH_FILE ? "is now a file" : "is now a directory";
}

const char *dependency_mismatch(const struct dependency *dependency, const struct path_state *now,
                                bool timed)
{
    const struct path_state *then = &dependency->state;
    if (now->kind == PATH_OTHER)
        return "cannot be read";
    if (now->kind != then->kind)
        return change_of_kind(then->kind, now->kind);
    if (then->hashed && !(now->hashed && digest_equal(&then->digest, &now->digest)))
        return "changed";
    if (timed && now->kind == PATH_FILE &&
        (now->stamp.mtime != then->stamp.mtime || now->stamp.size != then->stamp.size))
        return "was touched, and line information records its time";
    return NULL;
}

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
    put_bytes(writer, state->hashed ? digest_span(&state->digest) : (struct span){0});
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

void manifest_encode(const struct manifest *manifest, bool stamped, struct buffer *out)
{
    struct writer writer = {.bytes = *out};
    bool based = manifest->portable || manifest->pin.set;
    put_array(&writer, based ? 6 : 4);
    put_bool(&writer, manifest->timed);
    put_bytes(&writer, span_of(manifest->directory));
    put_array(&writer, manifest->count);
    for (size_t i = 0; i < manifest->count; i++)
        put_dependency(&writer, &manifest->dependencies[i], manifest->timed, stamped);
    put_uint(&writer, MANIFEST_REVISION);
    if (based) {
        put_bool(&writer, manifest->portable);
        put_pin(&writer, &manifest->pin);
    }
    *out = writer.bytes;
}

/* Copies `text` to the zeroed space at `*arena`. */
static const char *keep(char **arena, struct span text)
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
    dependency->path = keep(arena, get_bytes(get_item(items, ITEM_PATH)));
    dependency->same_as = (uint32_t)get_uint(get_item(items, ITEM_SAME_AS));
    dependency->state = (struct path_state){
        .kind = kind < PATH_OTHER ? (enum path_kind)kind : PATH_OTHER,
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

static struct manifest *get_manifest(wire_value root)
{
    struct span directory = get_bytes(get_item(root, 1));
    wire_value dependencies = get_item(root, 2);
    if (!dependencies || dependencies->type != MSGPACK_OBJECT_ARRAY)
        return NULL;
    size_t count = get_count(dependencies);
    wire_value pin = get_item(root, 5);
    struct span reason = get_bytes(get_item(pin, 2));
    size_t size = sizeof(struct manifest) + count * sizeof(struct dependency) + directory.size + 1 +
                  reason.size + 1;
    for (size_t i = 0; i < count; i++)
        size += get_bytes(get_item(get_item(dependencies, i), ITEM_PATH)).size + 1;

    struct manifest *manifest = xcalloc(size, 1);
    manifest->dependencies = (struct dependency *)(manifest + 1);
    char *arena = (char *)(manifest->dependencies + count);
    manifest->count = count;
    manifest->timed = get_bool(get_item(root, 0));
    manifest->directory = keep(&arena, directory);
    manifest->revision = (unsigned)get_uint(get_item(root, 3));
    manifest->portable = get_bool(get_item(root, 4));
    manifest->pin.set = get_uint(get_item(pin, 0));
    digest_read(&manifest->pin.digest, get_bytes(get_item(pin, 1)));
    manifest->pin.reason = keep(&arena, reason.data ? reason : span_of(""));
    manifest->footprint = size;
    for (size_t i = 0; i < count; i++) {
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
