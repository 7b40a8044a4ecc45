/* Shows a compiler rewritten text in place of the files that the compiler opens. --hipify
 * translates headers on disk in this way. The open() hook writes the new text to a copy, and
 * returns a descriptor of the copy.
 *
 * The compiler still does the searching, so a computed #include works, an #include that is
 * skipped opens nothing, and diagnostics name the real file. The trace records the real file
 * too. */
#ifndef SERVER_WORKER_TRACE_HOOKS_FILE_OVERLAY_H
#define SERVER_WORKER_TRACE_HOOKS_FILE_OVERLAY_H

#include "common/span.h"

struct file_overlay {
    const char *directory; /* where the copies go; the trace must ignore this directory */
    /* Returns whether the file at `path` should be passed to rewrite(). */
    bool (*wants)(void *context, struct span path);
    /* Returns the text to show, which may be `text` unchanged. Called once for each file. */
    struct span (*rewrite)(void *context, struct span path, struct span text);
    void *context;
};

/* For a source tool. Sets the overlay for the rest of the job. A job that resumes a snapshot
 * sets the overlay again, and keeps the copies that exist. */
void file_overlay_set(struct file_overlay overlay);
/* For a back end, around its call of the compiler. Turns the overlay on or off for this thread,
 * and returns the earlier setting. */
bool file_overlay_show(bool shown);

/* For files.c. `fd` has just been opened on `path` for reading. Returns `fd` if the file is
 * shown unchanged. Otherwise closes `fd`, and returns a descriptor of the copy, or -1. */
int file_overlay_apply(const char *path, int fd);

#endif
