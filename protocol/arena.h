/* Strings and lists allocated in an arena, which is a msgpack zone. Nothing is freed separately:
 * everything lasts until the arena is freed. Each function returns false if memory runs out. */
#ifndef PROTOCOL_ARENA_H
#define PROTOCOL_ARENA_H

#include <msgpack.h>

#include "common/span.h"

enum { JOINED_PARTS = 4 };
/* Makes the `parts` argument of arena_join() from up to JOINED_PARTS spans. */
#define JOINED(...) ((const struct span[JOINED_PARTS]){__VA_ARGS__})

/* Concatenates `parts` in the arena, adds a NUL, and sets `out` to the copy. */
bool arena_join(msgpack_zone *arena, const struct span parts[JOINED_PARTS], struct span *out);
/* Appends `item` to `list`, without copying the item's text. `list` must be empty, or have been
 * built only by this function. */
bool arena_add(msgpack_zone *arena, struct spans *list, struct span item);

#endif
