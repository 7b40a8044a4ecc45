/* Finds a cut of the source again in the preprocessor's output, by the line markers that GCC and
 * Clang write. Any offset would give the right answer, since a paused step is resumed only for an
 * input with the same bytes before the offset. A good offset is merely likely to be shared. */
#ifndef SERVER_WORKER_SNAPSHOT_PROGRAM_LINE_MARKERS_H
#define SERVER_WORKER_SNAPSHOT_PROGRAM_LINE_MARKERS_H

#include "common/span.h"

/* Returns the offset in `text` at which the last header ends that is included by the command line
 * or by the first `lines` lines of the source. Returns 0 if there is no such header. */
size_t line_markers_find_cut(struct span text, int lines);

#endif
