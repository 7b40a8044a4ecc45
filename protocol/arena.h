/* Text and lists that last as long as an arena does. Each call fails if memory runs out. */
#ifndef PROTOCOL_ARENA_H
#define PROTOCOL_ARENA_H

#include <msgpack.h>

#include "common/span.h"

enum { JOINED_PARTS = 4 };
#define JOINED(...) ((const struct span[JOINED_PARTS]){__VA_ARGS__})

/* Sets `out` to a copy of the parts, one after another, which a NUL follows. */
bool arena_join(msgpack_zone *arena, const struct span parts[JOINED_PARTS], struct span *out);
/* Does not copy the item's text. `list` is empty, or has been made by this function alone. */
bool arena_add(msgpack_zone *arena, struct spans *list, struct span item);

#endif
