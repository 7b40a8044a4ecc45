#include "server/share/bundle_write.h"

#include <assert.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/files.h"
#include "server/base/alloc.h"
#include "server/base/compress.h"
#include "server/base/table.h"
#include "server/share/bundle_format.h"
#include "server/share/file/permissions.h"

/* The size of a block before compression. Such a block takes a third of a millisecond to read. */
enum { BLOCK_SIZE = 256 * 1024 };

/* A block that is being filled. The block gets its number along with its first item. */
struct open_block {
    struct buffer bytes;
    uint32_t number;
};

/* A manifest that has been written. Entries with the same manifest share a single copy. */
struct known_manifest {
    struct table_entry entry;
    struct digest id;
    struct bundle_item item;
};

struct bundler {
    char path[PATH_MAX];
    char temporary[PATH_MAX];
    int fd;
    struct bundle_totals totals;
    struct open_block manifests;
    struct open_block contents;
    struct table known;
    ARRAY(struct bundle_block) blocks;
    ARRAY(struct bundle_record) records;
};

/* Whether `path` is absent, an empty file or a bundle. */
static bool may_replace(const char *path)
{
    struct stat status;
    char magic[sizeof BUNDLE_MAGIC] = "";
    if (stat(path, &status) != 0 || (S_ISREG(status.st_mode) && !status.st_size))
        return true;
    if (!S_ISREG(status.st_mode))
        return false;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool is_bundle =
        read(fd, magic, sizeof magic) > 0 && memcmp(magic, BUNDLE_MAGIC, sizeof magic) == 0;
    close(fd);
    return is_bundle;
}

static bool cannot_write(const struct bundler *bundler, struct error *error)
{
    return error_errno(error, ERROR_INVALID, "cannot write %s", bundler->path);
}

static bool append(struct bundler *bundler, struct span bytes, struct error *error)
{
    bundler->totals.bytes += bytes.size;
    if (!file_write_fd(bundler->fd, bytes))
        return cannot_write(bundler, error);
    return true;
}

/* Creates `temporary` with the permissions that writing to `path` in place would leave. Returns a
 * descriptor, or -1 with errno. */
static int create_temporary(const char *temporary, const char *path, mode_t mode)
{
    enum { CREATING = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC };
    char directory[PATH_MAX];
    struct stat old;
    bool replaces = stat(path, &old) == 0;
    if (!replaces && path_copy(directory, path_directory(span_of(path))) &&
        permissions_are_inherited(directory))
        return open(temporary, CREATING, 0666);
    int fd = open(temporary, CREATING, 0600);
    if (fd < 0)
        return -1;
    struct permissions permissions = {0};
    if (!replaces)
        fchmod(fd, mode); /* some file systems have no modes */
    else if (permissions_read(&permissions, path, &old, &(struct error){0}))
        permissions_apply(&permissions, fd, false);
    permissions_free(&permissions);
    return fd;
}

struct bundler *bundler_open(const char *path, mode_t mode, struct error *error)
{
    static const struct bundle_header blank;
    if (!may_replace(path)) {
        error_set(error, ERROR_INVALID, "%s exists and is not a bundle; it is left as it is", path);
        return NULL;
    }
    struct bundler *bundler = NEW(struct bundler);
    bundler->fd = -1;
    if (path_format(bundler->path, "%s", path) && path_temporary(bundler->temporary, path))
        bundler->fd = create_temporary(bundler->temporary, path, mode);
    /* The header is left blank until the commit. */
    if (bundler->fd < 0)
        cannot_write(bundler, error);
    else if (append(bundler, (struct span){blank.magic, sizeof blank}, error))
        return bundler;
    bundler_free(bundler);
    return NULL;
}

static bool flush_block(struct bundler *bundler, struct open_block *open, struct error *error)
{
    if (!open->bytes.size)
        return true;
    struct buffer packed = {0};
    struct span bytes = compress(xspan(&open->bytes), EFFORT_THOROUGH, &packed);
    assert(open->number < bundler->blocks.count);
    bundler->blocks.items[open->number] =
        (struct bundle_block){bundler->totals.bytes, bytes.size, digest_of(bytes)};
    bool written = append(bundler, bytes, error);
    buffer_free(&packed);
    open->bytes.size = 0;
    return written;
}

/* Adds `bytes` to the block `open`, or to a new block if that block is full. Sets `item` to where
 * the bytes went. */
static bool add_item(struct bundler *bundler, struct open_block *open, struct span bytes,
                     struct bundle_item *item, struct error *error)
{
    if (open->bytes.size + bytes.size > BLOCK_SIZE && !flush_block(bundler, open, error))
        return false;
    if (!open->bytes.size) {
        open->number = (uint32_t)bundler->blocks.count;
        XARRAY_PUSH(&bundler->blocks, (struct bundle_block){0});
    }
    *item = (struct bundle_item){open->number, (uint32_t)open->bytes.size, (uint32_t)bytes.size};
    buffer_append(&open->bytes, bytes.data, bytes.size);
    bundler->totals.raw_bytes += bytes.size;
    return true;
}

bool bundler_add(struct bundler *bundler, const struct encoded_entry *encoded, struct error *error)
{
    struct known_manifest *known = table_find(&bundler->known, digest_span(&encoded->id.manifest));
    if (!known) {
        known = NEW(struct known_manifest);
        known->id = encoded->id.manifest;
        table_add(&bundler->known, known, digest_span(&known->id));
        if (!add_item(bundler, &bundler->manifests, xspan(&encoded->manifest), &known->item, error))
            return false;
    }
    struct bundle_record record = {.id = encoded->id, .manifest = known->item};
    if (!add_item(bundler, &bundler->contents, xspan(&encoded->contents), &record.contents, error))
        return false;
    XARRAY_PUSH(&bundler->records, record);
    bundler->totals.entries++;
    return true;
}

static int compare_ids(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct entry_id));
}

bool bundler_commit(struct bundler *bundler, struct bundle_totals *totals, struct error *error)
{
    if (!flush_block(bundler, &bundler->manifests, error) ||
        !flush_block(bundler, &bundler->contents, error))
        return false;
    if (bundler->records.count)
        qsort(bundler->records.items, bundler->records.count, sizeof(struct bundle_record),
              compare_ids);
    struct span blocks = {(const char *)bundler->blocks.items,
                          bundler->blocks.count * sizeof(struct bundle_block)};
    struct span records = {(const char *)bundler->records.items,
                           bundler->records.count * sizeof(struct bundle_record)};
    struct bundle_header header = {.magic = BUNDLE_MAGIC,
                                   .version = BUNDLE_VERSION,
                                   .block_count = (uint32_t)bundler->blocks.count,
                                   .record_count = bundler->records.count,
                                   .index_offset = bundler->totals.bytes};
    header.digest = bundle_digest(&header, blocks, records);
    if (!append(bundler, blocks, error) || !append(bundler, records, error))
        return false;
    *totals = bundler->totals;
    if (pwrite(bundler->fd, &header, sizeof header, 0) != sizeof header ||
        fsync(bundler->fd) != 0 || rename(bundler->temporary, bundler->path) != 0)
        return cannot_write(bundler, error);
    return true;
}

void bundler_free(struct bundler *bundler)
{
    if (!bundler)
        return;
    if (bundler->fd >= 0) {
        close(bundler->fd);
        unlink(bundler->temporary);
    }
    TABLE_FOREACH (struct known_manifest, known, &bundler->known) {
        table_remove(&bundler->known, known);
        free(known);
    }
    buffer_free(&bundler->manifests.bytes);
    buffer_free(&bundler->contents.bytes);
    ARRAY_FREE(&bundler->blocks);
    ARRAY_FREE(&bundler->records);
    free(bundler);
    compress_release_memory();
}
