/* Pauses a step that reads its input with stdio, as nvcc's cicc and cudafe++ do.
 *
 * Until the pause, fopen() gives the step a stream that never reads ahead past the cut. The first
 * read that starts at the cut is the pause. So the step's memory holds nothing of the rest of the
 * input, however the step uses the stream. */
#ifndef SERVER_WORKER_TRACE_PRELOAD_PAUSE_IN_STREAM_H
#define SERVER_WORKER_TRACE_PRELOAD_PAUSE_IN_STREAM_H

#include <stddef.h>

/* Arranges to call `pause` when the step first needs the byte at `cut` in the file `input`. The
 * string must stay as it is until then. When `pause` returns, the descriptors of the file must lead
 * to a file that starts with the same `cut` bytes. */
void pause_in_stream(const char *input, size_t cut, const char *(*pause)(void));

#endif
