/* Clang's record of a file's contents, which snapshots of hiprtc and of Clang for HIP both change.
 */
#ifndef SERVER_WORKER_MEMORY_CLANG_CONTENT_H
#define SERVER_WORKER_MEMORY_CLANG_CONTENT_H

#include "common/base.h"

/* The first fields of clang::SrcMgr::ContentCache. */
struct content_cache {
    const void *source_buffer;
    const void *file_entries[2];
    const char *name;
    size_t name_size;
    /* The number of lines, and then the offset of each. NULL until Clang first needs a line's
     * number. */
    const uint32_t *line_table;
};

#endif
