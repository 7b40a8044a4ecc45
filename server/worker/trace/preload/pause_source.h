/* A copy of the source in memory, for a step that scans its source in place. The text before the
 * cut ends at a page boundary, which is called the edge. The pages from the edge on cannot be read
 * until the rest of the source has been written there. */
#ifndef SERVER_WORKER_TRACE_PRELOAD_PAUSE_SOURCE_H
#define SERVER_WORKER_TRACE_PRELOAD_PAUSE_SOURCE_H

#include "common/buffer.h"

/* More than any source that a snapshot serves. Only the pages that are used take memory. */
enum { PAUSE_SOURCE_LIMIT = 8 << 20 };

struct pause_source {
    size_t cut;
    struct buffer text; /* the whole source, as it was last read */
    char *edge;         /* set by pause_source_place() */
};

/* Reads the file at `path` into `source->text`. Fails unless the text goes on past the cut. */
bool pause_source_read(struct pause_source *source, const char *path);
/* Copies the text before the cut to new pages. Returns the start of the copy, or NULL. */
char *pause_source_place(struct pause_source *source);
/* Completes the copy from the file at `path`, which starts with the same text. At least a page of
 * zeros follows the copy. Returns the end of the copy. Abandons the step on failure. */
char *pause_source_complete(struct pause_source *source, const char *path);

#endif
