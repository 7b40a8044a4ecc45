/* Pauses GCC's preprocessor, which reads its whole source at once and then scans a line at a time.
 *
 * GCC exports its state for plug-ins, and that state leads to the pointers into the source. When
 * GCC looks for its first header, the pointers are moved to a copy of the source that ends at the
 * cut, just before a guarded page (server/worker/memory/guard.h). The first touch of that page is
 * the pause, after which the rest of the source is written there. If the pointers are not found
 * exactly as expected, nothing is changed, and GCC never pauses. */
#ifndef SERVER_WORKER_TRACE_PRELOAD_PAUSE_IN_GCC_H
#define SERVER_WORKER_TRACE_PRELOAD_PAUSE_IN_GCC_H

#include "common/base.h"

/* Arranges to call `pause` when GCC first needs the byte at `cut` in its source. The file `copy`
 * holds the same text as the source. `pause` returns the path of a copy of the source to go on
 * with, which starts with the same `cut` bytes. Each source must have at least two more bytes, and
 * must not end with a carriage return. Returns false if `copy` cannot be read. */
bool pause_in_gcc(const char *copy, size_t cut, const char *(*pause)(void));

#endif
