/* The watched files that some process has opened and not yet closed.
 *
 * A write through a memory mapping raises no inotify event until the mapping is closed, and inotify
 * does not say whether a file is opened for writing. So a file that is still open when a request
 * arrives counts as changed. The check that follows asks the kernel whether the file has a writer
 * (see path_state.h).
 *
 * A file is known by its slot, from watch_end_slot(). */
#ifndef SERVER_CACHE_OPEN_FILES_H
#define SERVER_CACHE_OPEN_FILES_H

#include "common/base.h"

/* The next three functions are for the loop's thread. open_files_note_open() returns false if the
 * list was full and the other open files have been forgotten. Every file must then count as
 * changed. */
bool open_files_note_open(uint32_t slot);
void open_files_note_close(uint32_t slot);
/* Calls `touch` for each file that has been opened since the last flush, and is still open. */
void open_files_flush(void (*touch)(uint32_t slot));

/* Call before checking a file, on any thread, so that the check's own open() does not make the file
 * count as changed. */
void open_files_begin_check(uint32_t slot);

#endif
