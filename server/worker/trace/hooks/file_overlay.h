/* Shows a compiler other text in place of the files that it opens.
 *
 * The compiler still does the searching, so a computed #include works, an #include that is skipped
 * opens nothing, and diagnostics name the real file. The trace sees the real file too. */
#ifndef SERVER_WORKER_TRACE_HOOKS_FILE_OVERLAY_H
#define SERVER_WORKER_TRACE_HOOKS_FILE_OVERLAY_H

#include "common/span.h"

struct file_overlay {
    const char *directory; /* an untraced one, for the copies */
    bool (*wants)(void *context, struct span path);
    /* Returns what to show, which may be `text` itself. It is asked once about each file. */
    struct span (*rewrite)(void *context, struct span path, struct span text);
    void *context;
};

/* For a source tool. It lasts for the rest of the job. One that resumes a snapshot sets it
 * again, and keeps the copies. */
void file_overlay_set(struct file_overlay overlay);
/* For a back end, around its call of the compiler. It affects this thread alone, and returns
 * the earlier setting. */
bool file_overlay_show(bool shown);

/* For files.c. `fd` has just been opened for reading. Returns it; or closes it, and returns its
 * replacement or -1. */
int file_overlay_apply(const char *path, int fd);

#endif
