/* Pauses Clang's front end, which maps a large source into memory and then scans it in order.
 *
 * Clang reserves a source location for each byte of a file as soon as it knows the file's size. So
 * Clang is told that the source is PAUSE_SOURCE_LIMIT bytes long, and is given a copy that ends at
 * the cut (pause_source.h). The first touch of the edge is the pause. The rest of the source is
 * then written there, and Clang's pointers to the end of the source are moved to the true end. From
 * then on Clang has the same bytes as in a plain compile, with no padding. Only the numbers of
 * source locations differ; server/worker/snapshot/compilers/hipcc_steps.c says where those show.
 *
 * Code that has taken the claimed size before the pause, as for a checksum of the source, runs into
 * pages that cannot be read. The step then dies, and the request is compiled in the ordinary way.
 */
#ifndef SERVER_WORKER_TRACE_PRELOAD_PAUSE_IN_CLANG_H
#define SERVER_WORKER_TRACE_PRELOAD_PAUSE_IN_CLANG_H

#include "common/base.h"

/* Arranges to call `pause` when Clang first needs the byte at `cut` in its source. The file `copy`
 * holds the same text as the source. `pause` returns the path of a copy of the source to go on
 * with, which starts with the same `cut` bytes and has at least one more. The text before the cut
 * ends with a newline, and has no lone carriage return. Returns false if a file cannot be read. */
bool pause_in_clang(const char *source, const char *copy, size_t cut, const char *(*pause)(void));

#endif
