#include "server/share/bundle_read.h"

#include <assert.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "server/base/alloc.h"
#include "server/base/compress.h"
#include "server/manifest/path_state.h"
#include "server/share/bundle_format.h"

/* The block that was read last, decompressed. Neighbouring entries tend to be wanted together. */
struct cached_block {
    struct buffer bytes;
    uint32_t number;
};

enum { CHECKED_SLOTS = 256 };

struct bundle {
    char *path;
    int fd;
    struct stamp stamp;
    struct bundle_header header;
    struct buffer index;
    const struct bundle_block *blocks;
    struct bundle_record *records;
    struct cached_block manifests;
    struct cached_block contents;
    /* Many entries share a manifest, which may take far longer to check than the rest of an entry.
     * Each slot has a record whose manifest has been found sound, or is zero. */
    struct bundle_record checked[CHECKED_SLOTS];
};

static bool damaged(const struct bundle *bundle, const char *fault, struct error *error)
{
    return error_set(error, ERROR_INVALID, "the bundle %s is damaged: %s", bundle->path, fault);
}

/* Appends `size` bytes from `offset` of the file to `out`. The range is checked against the file's
 * size first, so a damaged header cannot cause a huge allocation. */
static bool read_range(const struct bundle *bundle, uint64_t offset, uint64_t size,
                       struct buffer *out, struct error *error)
{
    if (offset > bundle->stamp.size || size > bundle->stamp.size - offset)
        return damaged(bundle, "it has been cut short", error);
    for (char *room = buffer_reserve(out, size); size;) {
        ssize_t got = -1;
        if (room)
            got = TEMP_FAILURE_RETRY(pread(bundle->fd, room, size, (off_t)offset));
        if (got < 0)
            return error_errno(error, ERROR_INVALID, "cannot read %s", bundle->path);
        if (got == 0)
            return damaged(bundle, "it has been cut short", error);
        buffer_commit(out, (size_t)got);
        room += got;
        offset += (size_t)got;
        size -= (size_t)got;
    }
    return true;
}

static bool read_header(struct bundle *bundle, struct error *error)
{
    struct bundle_header *header = &bundle->header;
    struct stat status;
    if (bundle->fd < 0 || fstat(bundle->fd, &status) != 0)
        return error_errno(error, ERROR_INVALID, "cannot read the bundle %s", bundle->path);
    bundle->stamp = path_state_of_stat(&status).stamp;
    ssize_t got = 0;
    if (S_ISREG(status.st_mode))
        got = pread(bundle->fd, header, sizeof *header, 0);
    if (got < 0)
        return error_errno(error, ERROR_INVALID, "cannot read the bundle %s", bundle->path);
    if (memcmp(header->magic, BUNDLE_MAGIC, sizeof header->magic) != 0)
        return error_set(error, ERROR_INVALID, "%s is not a warmjit bundle", bundle->path);
    if (header->version > BUNDLE_VERSION)
        return error_set(error, ERROR_INVALID,
                         "the bundle %s has the newer format %u, and warmjit %s reads up to %d",
                         bundle->path, header->version, WARMJIT_VERSION, BUNDLE_VERSION);
    if (got != sizeof *header)
        return damaged(bundle, "it has been cut short", error);
    return true;
}

static bool read_index(struct bundle *bundle, struct error *error)
{
    const struct bundle_header *header = &bundle->header;
    if (header->record_count > UINT32_MAX)
        return damaged(bundle, "its header makes no sense", error);
    uint64_t blocks_size = header->block_count * sizeof(struct bundle_block);
    uint64_t size = blocks_size + header->record_count * sizeof(struct bundle_record);
    if (!read_range(bundle, header->index_offset, size, &bundle->index, error))
        return false;
    struct span index = xspan(&bundle->index);
    struct digest digest = bundle_digest(header, (struct span){index.data, blocks_size},
                                         span_from(index, blocks_size));
    if (!digest_equal(&digest, &header->digest))
        return damaged(bundle, "its index does not match its checksum", error);
    bundle->blocks = (const void *)index.data;
    bundle->records = (void *)(index.data + blocks_size);
    if (header->index_offset + size != bundle->stamp.size)
        return damaged(bundle, "bytes follow its end", error);
    return true;
}

struct bundle *bundle_open(const char *path, struct error *error)
{
    struct bundle *bundle = NEW(struct bundle);
    bundle->path = xstring(span_of(path));
    bundle->fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (read_header(bundle, error) && read_index(bundle, error))
        return bundle;
    bundle_close(bundle);
    return NULL;
}

bool bundle_is_current(const struct bundle *bundle)
{
    struct path_state now = path_state_of_path(bundle->path, false, NULL);
    return stamp_equal(&now.stamp, &bundle->stamp);
}

const char *bundle_path(const struct bundle *bundle)
{
    return bundle->path;
}

void bundle_close(struct bundle *bundle)
{
    if (!bundle)
        return;
    if (bundle->fd >= 0)
        close(bundle->fd);
    buffer_free(&bundle->index);
    buffer_free(&bundle->manifests.bytes);
    buffer_free(&bundle->contents.bytes);
    free(bundle->path);
    free(bundle);
}

size_t bundle_count(const struct bundle *bundle)
{
    return bundle->header.record_count;
}

/* Makes `cached` hold block `number`, verified and decompressed. */
static bool load_block(const struct bundle *bundle, struct cached_block *cached, uint32_t number,
                       struct error *error)
{
    if (cached->bytes.size && cached->number == number)
        return true;
    if (number >= bundle->header.block_count)
        return damaged(bundle, "its index makes no sense", error);
    const struct bundle_block *block = &bundle->blocks[number];
    struct buffer packed = {0};
    buffer_free(&cached->bytes);
    cached->number = number;
    bool sound = read_range(bundle, block->offset, block->size, &packed, error);
    if (sound) {
        struct digest digest = digest_of(xspan(&packed));
        if (!digest_equal(&digest, &block->digest) || !decompress(xspan(&packed), &cached->bytes))
            sound = damaged(bundle, "a block does not match its checksum", error);
    }
    buffer_free(&packed);
    return sound;
}

static bool read_item(const struct bundle *bundle, struct cached_block *cached,
                      struct bundle_item item, struct buffer *out, struct error *error)
{
    if (!load_block(bundle, cached, item.block, error))
        return false;
    if ((uint64_t)item.start + item.size > cached->bytes.size)
        return damaged(bundle, "its index makes no sense", error);
    buffer_append(out, xspan(&cached->bytes).data + item.start, item.size);
    return true;
}

static bool open_entry(struct bundle *bundle, const struct bundle_record *record,
                       struct encoded_entry *encoded)
{
    struct bundle_record *checked = &bundle->checked[record->id.manifest.bytes[0] % CHECKED_SLOTS];
    if (checked->manifest.size && digest_equal(&checked->id.manifest, &record->id.manifest) &&
        memcmp(&checked->manifest, &record->manifest, sizeof record->manifest) == 0)
        return encoded_entry_open_contents(encoded);
    if (!encoded_entry_open(encoded))
        return false;
    *checked = *record;
    return true;
}

bool bundle_read(struct bundle *bundle, size_t number, struct encoded_entry *encoded,
                 struct error *error)
{
    assert(number < bundle_count(bundle));
    const struct bundle_record *record = &bundle->records[number];
    *encoded = (struct encoded_entry){.id = record->id};
    if (read_item(bundle, &bundle->manifests, record->manifest, &encoded->manifest, error) &&
        read_item(bundle, &bundle->contents, record->contents, &encoded->contents, error)) {
        if (open_entry(bundle, record, encoded))
            return true;
        damaged(bundle, "an entry makes no sense", error);
    }
    encoded_entry_free(encoded);
    return false;
}

bool bundle_find(struct bundle *bundle, const struct digest *key, struct span known,
                 struct buffer *entries, struct error *error)
{
    /* A binary search for the first record of `key`. */
    size_t first = 0;
    for (size_t end = bundle_count(bundle); first < end;) {
        size_t middle = first + (end - first) / 2;
        if (memcmp(&bundle->records[middle].id.key, key, sizeof *key) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    for (size_t i = first;
         i < bundle_count(bundle) && digest_equal(&bundle->records[i].id.key, key); i++) {
        struct encoded_entry encoded;
        if (digest_is_listed(&bundle->records[i].id.manifest, known))
            continue;
        if (!bundle_read(bundle, i, &encoded, error))
            return false;
        buffer_append(entries, &encoded, sizeof encoded);
    }
    return true;
}

/* A number that orders records by where their contents lie in the file. */
static uint64_t place_of(const struct bundle_record *record)
{
    return (uint64_t)record->contents.block << 32 | record->contents.start;
}

static int compare_places(const void *a, const void *b)
{
    uint64_t first = place_of(a);
    uint64_t second = place_of(b);
    if (first < second)
        return -1;
    return first > second;
}

void bundle_order_by_place(struct bundle *bundle)
{
    qsort(bundle->records, bundle_count(bundle), sizeof *bundle->records, compare_places);
}
