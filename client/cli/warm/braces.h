/* Multiplies out the brace groups, such as {a,b}, {1..4} and {08..64..8}, in one line of a plan.
 * The first group is replaced by each of its choices in turn, and each resulting line is multiplied
 * out again, until no group is left. */
#ifndef CLIENT_CLI_WARM_BRACES_H
#define CLIENT_CLI_WARM_BRACES_H

#include "common/array.h"
#include "common/buffer.h"
#include "common/error.h"

/* One element of a line whose quotes and backslashes have been resolved. A value below 0x100 is a
 * literal byte. The other values mark syntax, so that a quoted brace differs from a bare brace. */
typedef uint16_t cell;
enum {
    CELL_OPEN = 0x100 | '{',
    CELL_COMMA = 0x100 | ',',
    CELL_CLOSE = 0x100 | '}',
    CELL_BREAK = 0x200, /* separates two words */
    CELL_QUOTE,         /* stands for no byte, but makes '' count as a word */
};

struct cell_array ARRAY_OF(cell);

/* Calls `each` with every argument list that the line `cells` stands for. In `words`, a NUL follows
 * each argument. Braces that hold no comma and no range are ordinary text. If the line would give
 * too many lists, fails before making any call. */
bool braces_multiply(const struct cell_array *cells, void (*each)(struct span words, void *context),
                     void *context, struct error *error);

#endif
