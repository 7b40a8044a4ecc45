/* Prints users' text on a terminal, or puts the text into JSON. Names, paths and logs may hold any
 * bytes, including escape sequences that a terminal would obey, and JSON must be UTF-8. */
#ifndef CLIENT_CLI_PRINT_H
#define CLIENT_CLI_PRINT_H

#include <jansson.h>

#include "protocol/wire.h"

/* Follows a count, wherever the time saved is shown. */
#define FRAMEWORK_HITS_WORDS "of the hits, which the framework's own cache would have answered"

/* Appends `text` to `out`, writing control characters and bytes that are not UTF-8 as \xNN. */
void text_make_safe(struct buffer *out, struct span text);
/* Prints `text` with the escapes of text_make_safe(), padded with spaces to `width` bytes. */
void print_text(struct span text, int width);
/* Writes a log or a source to `fd`. A file or a pipe gets the bytes unchanged. A terminal gets the
 * escapes of text_make_safe(), except for tabs and line ends. A failure leaves the cause in errno.
 */
bool print_lines(int fd, struct span text);
/* Prints how long ago `then` was, such as "3.0 min ago". `then` is in seconds since 1970. */
void print_age(int64_t then, int width);
/* Prints `count` and the words that agree with that number, such as "1 entry" or "2 entries". */
void print_count(uint64_t count, const char *singular, const char *plural);

/* Returns a new JSON string, in which each byte of `text` that is not UTF-8 has become U+FFFD. */
json_t *json_of_text(struct span text);
/* Returns a new JSON copy of a msgpack `value`. A NULL `value` becomes null. */
json_t *json_of_wire(wire_value value);
/* Prints `json` on standard output, and releases the caller's reference. */
void print_json(json_t *json);

#endif
