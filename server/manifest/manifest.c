#include "server/manifest/manifest.h"

#include <stdlib.h>

#include "protocol/wire.h"
#include "server/base/alloc.h"
#include "server/manifest/real_path.h"

enum manifest_item {
    MANIFEST_TIMED,
    MANIFEST_DIRECTORY,
    MANIFEST_DEPENDENCIES,
    MANIFEST_REVISION_NUMBER,
    MANIFEST_PORTABLE,
    MANIFEST_PIN,
    MANIFEST_DETAILS,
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

/* Paths with equal identities are one file to a compiler. */
struct identity {
    bool exists;
    uint64_t file;
    uint64_t qualifier;
};

typedef struct identity identify_function(const struct dependency *dependency,
                                          const struct path_state *state);

static struct identity by_inode(const struct dependency *dependency, const struct path_state *state)
{
    (void)dependency;
    return (struct identity){state->kind != PATH_ABSENT, state->stamp.inode, state->stamp.device};
}

static struct identity by_contents_and_time(const struct dependency *dependency,
                                            const struct path_state *state)
{
    const struct path_state *recorded = &dependency->state;
    return (struct identity){recorded->kind == PATH_FILE && recorded->hashed,
                             digest_prefix(&recorded->digest),
                             (uint64_t)(state->stamp.mtime / SECOND)};
}

/* For each dependency, the index of the first with the same identity. The caller frees the array.
 */
static uint32_t *find_firsts(const struct manifest *manifest,
                             const struct path_state *const *states, identify_function *identify)
{
    size_t size = 2 * manifest->count + 1;
    uint32_t *slots = xcalloc(size, sizeof *slots); /* open addressing: index + 1, or 0 */
    uint32_t *first = xcalloc(manifest->count, sizeof *first);
    for (uint32_t i = 0; i < manifest->count; i++) {
        struct identity identity = identify(&manifest->dependencies[i], states[i]);
        first[i] = i;
        if (!identity.exists)
            continue;
        size_t slot = (identity.file * UINT64_C(0x9e3779b97f4a7c15) >> 16) % size;
        for (; slots[slot]; slot = (slot + 1) % size) {
            uint32_t index = slots[slot] - 1;
            struct identity other = identify(&manifest->dependencies[index], states[index]);
            if (other.file == identity.file && other.qualifier == identity.qualifier)
                break;
        }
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
    uint32_t *links = find_firsts(manifest, states, by_inode);
    uint32_t *twins = find_firsts(manifest, states, by_contents_and_time);
    for (size_t i = 0; i < manifest->count; i++) {
        manifest->dependencies[i].same_as = links[i];
        manifest->dependencies[i].details.twin = twins[i];
    }
    free(twins);
    free(links);
    free(states);
}

static const char *change_of_details(const struct dependency *dependency,
                                     const struct path_state *now, uint32_t twin)
{
    const struct dependency_details *then = &dependency->details;
    if (then->twin != twin)
        return "has come, or ceased, to have the mtime of a header with the same contents";
    if (then->real_path != REAL_PATH_UNKNOWN && then->real_path != now->real_path)
        return "has another real path";
    if (then->executable && !now->executable)
        return "is no longer executable";
    if (!then->executable && now->executable && !dependency->state.hashed)
        return "is now executable";
    return NULL;
}

const char *manifest_find_change(const struct manifest *manifest,
                                 const struct path_state *const *now,
                                 const struct dependency **changed)
{
    uint32_t *links = find_firsts(manifest, now, by_inode);
    uint32_t *twins = NULL;
    if (manifest->has_details)
        twins = find_firsts(manifest, now, by_contents_and_time);
    const char *change = NULL;
    for (size_t i = 0; i < manifest->count && !change; i++) {
        *changed = &manifest->dependencies[i];
        if (links[i] != manifest->dependencies[i].same_as)
            change = "has become, or ceased to be, a link to another header";
        else if (twins)
            change = change_of_details(*changed, now[i], twins[i]);
    }
    free(twins);
    free(links);
    return change;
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

void manifest_encode(const struct manifest *manifest, bool stamped, struct buffer *out)
{
    struct writer writer = {.bytes = *out};
    enum manifest_item items = MANIFEST_PORTABLE;
    if (manifest->has_details)
        items = MANIFEST_ITEM_COUNT;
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
    size_t size = sizeof(struct manifest) + count * sizeof(struct dependency) + directory.size + 1 +
                  reason.size + 1;
    for (size_t i = 0; i < count; i++)
        size += get_bytes(get_item(get_item(dependencies, i), ITEM_PATH)).size + 1;

    struct manifest *manifest = xcalloc(size, 1);
    manifest->dependencies = (struct dependency *)(manifest + 1);
    char *arena = (char *)(manifest->dependencies + count);
    manifest->count = count;
    manifest->timed = get_bool(get_item(root, MANIFEST_TIMED));
    manifest->directory = keep(&arena, directory);
    manifest->revision = (unsigned)get_uint(get_item(root, MANIFEST_REVISION_NUMBER));
    manifest->portable = get_bool(get_item(root, MANIFEST_PORTABLE));
    manifest->pin.set = get_uint(get_item(pin, 0));
    digest_read(&manifest->pin.digest, get_bytes(get_item(pin, 1)));
    manifest->pin.reason = keep(&arena, reason.data ? reason : span_of(""));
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
