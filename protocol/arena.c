#include "protocol/arena.h"

bool arena_join(msgpack_zone *arena, const struct span parts[JOINED_PARTS], struct span *out)
{
    size_t size = 0;
    for (size_t i = 0; i < JOINED_PARTS; i++)
        size += parts[i].size;
    char *copy = msgpack_zone_malloc_no_align(arena, size + 1);
    if (!copy)
        return false;
    char *end = copy;
    for (size_t i = 0; i < JOINED_PARTS; i++)
        if (parts[i].size)
            end = mempcpy(end, parts[i].data, parts[i].size);
    *end = '\0';
    *out = (struct span){copy, size};
    return true;
}

/* A list stores no capacity. The capacity is always a power of two, so the list is full exactly
 * when the count is zero or a power of two. */
bool arena_add(msgpack_zone *arena, struct spans *list, struct span item)
{
    size_t count = list->count;
    if ((count & (count - 1)) == 0) {
        size_t capacity = 1;
        if (count)
            capacity = 2 * count;
        struct span *items = msgpack_zone_malloc(arena, capacity * sizeof *items);
        if (!items)
            return false;
        if (count)
            memcpy(items, list->items, count * sizeof *items);
        list->items = items;
    }
    list->items[list->count++] = item;
    return true;
}
