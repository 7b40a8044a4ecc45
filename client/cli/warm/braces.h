/* Multiplies out the {a,b}, {1..4} and {08..64..8} in one line of a plan. */
#ifndef CLIENT_CLI_WARM_BRACES_H
#define CLIENT_CLI_WARM_BRACES_H

#include "common/buffer.h"
#include "common/error.h"

/* A line with its quoting resolved: each cell is a byte that stands for itself, or one of these. */
typedef uint16_t cell;
enum {
    CELL_OPEN = 0x100 | '{',
    CELL_COMMA = 0x100 | ',',
    CELL_CLOSE = 0x100 | '}',
    CELL_BREAK = 0x200, /* between words */
    CELL_QUOTE,         /* keeps a word that is empty */
};

/* Calls `each` with every argument list, as words that each end with a NUL. Braces that hold no
 * comma or range are text. Fails, before any call, if there would be too many. */
bool braces_multiply(const struct buffer *cells, void (*each)(struct span words, void *context),
                     void *context, struct error *error);

#endif
