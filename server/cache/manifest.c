#include "server/cache/manifest.h"

#include <stdlib.h>

#include "protocol/wire.h"
#include "server/base/alloc.h"

enum fact_item {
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

/* For each sighting, the index of the first that names the same file. The caller frees it. */
static uint32_t *find_links(const struct sighting *const *sightings, size_t count)
{
    size_t size = 2 * count + 1;
    uint32_t *seen = xcalloc(size, sizeof *seen); /* open addressing: index + 1, or 0 */
    uint32_t *first = xcalloc(count, sizeof *first);
    for (uint32_t i = 0; i < count; i++) {
        const struct stamp *stamp = &sightings[i]->stamp;
        first[i] = i;
        if (sightings[i]->kind == PATH_ABSENT)
            continue;
        size_t slot = (stamp->inode * UINT64_C(0x9e3779b97f4a7c15) >> 16) % size;
        while (seen[slot] && !stamp_same_file(&sightings[seen[slot] - 1]->stamp, stamp))
            slot = (slot + 1) % size;
        if (!seen[slot])
            seen[slot] = i + 1;
        first[i] = seen[slot] - 1;
    }
    free(seen);
    return first;
}

void manifest_link(struct manifest *manifest)
{
    const struct sighting **sightings = xcalloc(manifest->count, sizeof(const struct sighting *));
    for (size_t i = 0; i < manifest->count; i++)
        sightings[i] = &manifest->facts[i].seen;
    uint32_t *first = find_links(sightings, manifest->count);
    for (size_t i = 0; i < manifest->count; i++)
        manifest->facts[i].same_as = first[i];
    free(first);
    free(sightings);
}

const struct fact *manifest_relinked(const struct manifest *manifest,
                                     const struct sighting *const *now)
{
    uint32_t *first = find_links(now, manifest->count);
    size_t i = 0;
    while (i < manifest->count && first[i] == manifest->facts[i].same_as)
        i++;
    free(first);
    return i < manifest->count ? &manifest->facts[i] : NULL;
}

const char *fact_mismatch(const struct fact *fact, const struct sighting *now, bool timed)
{
    const struct sighting *then = &fact->seen;
    if (now->kind == PATH_OTHER)
        return "cannot be read";
    if (now->kind != then->kind)
        return now->kind == PATH_ABSENT    ? "was removed"
               : then->kind == PATH_ABSENT ? "now exists"
               : now->kind == PATH_FILE    ? "is now a file"
                                           : "is now a directory";
    if (then->hashed && !(now->hashed && digest_equal(&then->digest, &now->digest)))
        return "changed";
    if (timed && now->kind == PATH_FILE &&
        (now->stamp.mtime != then->stamp.mtime || now->stamp.size != then->stamp.size))
        return "was touched, and line information records its time";
    return NULL;
}

static void put_fact(struct writer *writer, const struct fact *fact, bool timed, bool stamped)
{
    const struct sighting *seen = &fact->seen;
    enum fact_item items = stamped                            ? ITEM_COUNT
                           : timed && seen->kind == PATH_FILE ? ITEM_DEVICE
                                                              : ITEM_SIZE;
    put_array(writer, items);
    put_bytes(writer, span_of(fact->path));
    put_uint(writer, seen->kind);
    put_bytes(writer, seen->hashed ? digest_span(&seen->digest) : (struct span){0});
    put_uint(writer, fact->same_as);
    if (items > ITEM_SIZE) {
        put_uint(writer, seen->stamp.size);
        put_int(writer, seen->stamp.mtime);
    }
    if (items > ITEM_DEVICE) {
        put_uint(writer, seen->stamp.device);
        put_uint(writer, seen->stamp.inode);
        put_int(writer, seen->stamp.ctime);
        put_bool(writer, seen->settled);
        put_uint(writer, seen->mount);
    }
}

void manifest_encode(const struct manifest *manifest, bool stamped, struct buffer *out)
{
    struct writer writer = {.bytes = *out};
    put_array(&writer, 4);
    put_bool(&writer, manifest->timed);
    put_bytes(&writer, span_of(manifest->directory));
    put_array(&writer, manifest->count);
    for (size_t i = 0; i < manifest->count; i++)
        put_fact(&writer, &manifest->facts[i], manifest->timed, stamped);
    put_uint(&writer, MANIFEST_REVISION);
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

static bool get_fact(struct fact *fact, wire_value items, char **arena)
{
    uint64_t kind = get_uint(get_item(items, ITEM_KIND));
    fact->path = keep(arena, get_bytes(get_item(items, ITEM_PATH)));
    fact->same_as = (uint32_t)get_uint(get_item(items, ITEM_SAME_AS));
    fact->seen = (struct sighting){
        .kind = kind < PATH_OTHER ? (enum path_kind)kind : PATH_OTHER,
        .settled = get_bool(get_item(items, ITEM_SETTLED)),
        .mount = get_uint(get_item(items, ITEM_MOUNT)),
        .stamp = {.device = get_uint(get_item(items, ITEM_DEVICE)),
                  .inode = get_uint(get_item(items, ITEM_INODE)),
                  .size = get_uint(get_item(items, ITEM_SIZE)),
                  .mtime = get_int(get_item(items, ITEM_MTIME)),
                  .ctime = get_int(get_item(items, ITEM_CTIME))},
    };
    fact->seen.hashed = digest_read(&fact->seen.digest, get_bytes(get_item(items, ITEM_DIGEST)));
    return fact->path && get_count(items) >= ITEM_SIZE;
}

static struct manifest *get_manifest(wire_value root)
{
    struct span directory = get_bytes(get_item(root, 1));
    wire_value facts = get_item(root, 2);
    if (!facts || facts->type != MSGPACK_OBJECT_ARRAY)
        return NULL;
    size_t count = get_count(facts);
    size_t size = sizeof(struct manifest) + count * sizeof(struct fact) + directory.size + 1;
    for (size_t i = 0; i < count; i++)
        size += get_bytes(get_item(get_item(facts, i), ITEM_PATH)).size + 1;

    struct manifest *manifest = xcalloc(size, 1);
    manifest->facts = (struct fact *)(manifest + 1);
    char *arena = (char *)(manifest->facts + count);
    manifest->count = count;
    manifest->timed = get_bool(get_item(root, 0));
    manifest->directory = keep(&arena, directory);
    manifest->revision = (unsigned)get_uint(get_item(root, 3));
    manifest->footprint = size;
    for (size_t i = 0; i < count; i++) {
        if (!get_fact(&manifest->facts[i], get_item(facts, i), &arena)) {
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
