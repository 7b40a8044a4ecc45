/* Percent-decoding, for the parts of a URL. */
#ifndef COMMON_URL_H
#define COMMON_URL_H

#include "common/span.h"

/* Copies `text` to `out` as a C string, decoding each %XX. Any other % is copied unchanged. Fails
 * if the result would contain a NUL, or would not fit in `room` bytes. */
bool url_decode(char *out, size_t room, struct span text);

#endif
