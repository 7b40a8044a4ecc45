/* Reading the text files that users name on the command line. */
#ifndef CLIENT_CLI_SOURCE_H
#define CLIENT_CLI_SOURCE_H

#include "common/buffer.h"
#include "common/error.h"

/* Reads `path`, or standard input for "-", into an empty buffer. It must fit in a frame. */
bool source_read_raw(const char *path, struct buffer *text, struct error *error);
/* Drops a UTF-8 byte order mark, which NVRTC would reject, and refuses a NUL, at which a compiler
 * would silently stop. */
bool source_clean(const char *path, struct buffer *text, struct error *error);
/* Both, with the lower limit of a source. */
bool source_read(const char *path, struct buffer *text, struct error *error);

#endif
