/* The watched files that a process has opened and not yet closed.
 *
 * A write through a memory mapping raises no inotify event until the mapping is closed, and inotify
 * does not say whether a file is opened for writing. So a file that is still open when a request
 * arrives counts as changed. The check that follows asks the kernel whether the file has a writer
 * (see path_state.h). */
#ifndef SERVER_CACHE_OPEN_FILES_H
#define SERVER_CACHE_OPEN_FILES_H

#include "common/base.h"

/* Each `slot` is that of the file itself; see watch.h. These three are for the loop's thread. The
 * first returns false if it had to forget the other files, which must then count as changed. */
bool open_files_note_open(uint32_t slot);
void open_files_note_close(uint32_t slot);
/* Calls `touch` for each file that has been opened since the last flush, and is still open. */
void open_files_flush(void (*touch)(uint32_t slot));

/* A thread calls this before it checks a file, so that the check's own open() does not call for
 * another check. */
void open_files_begin_check(uint32_t slot);

#endif
