/* The format of a bundle, which is a file of exported entries; version 1. Numbers are
 * little-endian, and digests are SHA-256.
 *
 *     file   = header, blocks, index
 *     index  = a bundle_block for each block, then a bundle_record for each entry, sorted by id
 *     block  = one zstd frame: the manifests, or the contents, of several encoded entries
 *
 * Entries share blocks because similar kernels compress far better together, yet a lookup still
 * reads only two small blocks. The header's digest covers the index, and the index's digests cover
 * the blocks, so a reader can verify just the parts that are read. Every later version will start
 * with the same magic and version fields. */
#ifndef SERVER_SHARE_BUNDLE_FORMAT_H
#define SERVER_SHARE_BUNDLE_FORMAT_H

#include "server/cache/entry.h"

#define BUNDLE_MAGIC "warmjit bundle\n"

enum { BUNDLE_VERSION = 1 };

struct bundle_header {
    char magic[sizeof BUNDLE_MAGIC];
    uint32_t version;
    uint32_t block_count;
    uint64_t record_count;
    uint64_t index_offset; /* the index runs to the end of the file */
    struct digest digest;  /* of the header up to here, and then the index */
};

struct bundle_block {
    uint64_t offset;
    uint64_t size;
    struct digest digest; /* of the compressed block */
};

/* A range of bytes within a decompressed block. */
struct bundle_item {
    uint32_t block;
    uint32_t start;
    uint32_t size;
};

struct bundle_record {
    struct entry_id id;
    struct bundle_item manifest;
    struct bundle_item contents;
};

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && sizeof(struct bundle_header) == 72 &&
                   sizeof(struct bundle_block) == 48 && sizeof(struct bundle_record) == 88,
               "these structs are the file's bytes");

/* Returns the value for `header->digest`, given the two parts of the index. */
static inline struct digest bundle_digest(const struct bundle_header *header, struct span blocks,
                                          struct span records)
{
    struct hasher hasher;
    hasher_begin(&hasher);
    hasher_add(&hasher, (struct span){header->magic, offsetof(struct bundle_header, digest)});
    hasher_add(&hasher, blocks);
    hasher_add(&hasher, records);
    return hasher_end(&hasher);
}

#endif
