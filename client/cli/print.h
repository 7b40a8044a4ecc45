/* Putting users' text, which may be any bytes, on a terminal or into JSON. */
#ifndef CLIENT_CLI_PRINT_H
#define CLIENT_CLI_PRINT_H

#include <jansson.h>

#include "protocol/wire.h"

/* Appends `text` with its control characters, and whatever is not UTF-8, written as \xNN. */
void text_make_safe(struct buffer *out, struct span text);
/* Prints it so, padded with spaces to `width` bytes. */
void print_text(struct span text, int width);
/* Writes lines, such as a log or a source: as they are to a file or a pipe, and made safe, but for
 * their tabs and line ends, to a terminal. A failure leaves its cause in errno. */
bool print_lines(int fd, struct span text);
/* Prints how long ago a time in seconds since 1970 was, such as "3.0 min ago". */
void print_age(int64_t then, int width);

/* Bytes that are not UTF-8 become U+FFFD. */
json_t *json_of_text(struct span text);
json_t *json_of_wire(wire_value value);
/* Prints and frees. */
void print_json(json_t *json);

#endif
