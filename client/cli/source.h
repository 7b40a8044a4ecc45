/* Reads the sources, in-memory headers and plans that users name on the command line. All of these
 * files pass through source_clean(), so no later code has to deal with how a file was saved. */
#ifndef CLIENT_CLI_SOURCE_H
#define CLIENT_CLI_SOURCE_H

#include "common/buffer.h"
#include "common/error.h"

/* Reads `path`, or standard input for "-", into an empty buffer. Fails above 1 GiB. */
bool source_read_raw(const char *path, struct buffer *text, struct error *error);
/* Checks `text`, which was read from `path`, and drops a UTF-8 byte-order mark, which NVRTC would
 * reject. Refuses UTF-16, lines that end in CR alone, and any NUL, at which a compiler would
 * silently stop. */
bool source_clean(const char *path, struct buffer *text, struct error *error);
/* Reads `path` and calls source_clean(). Fails above 256 MiB, which is the limit for a source. */
bool source_read(const char *path, struct buffer *text, struct error *error);

#endif
