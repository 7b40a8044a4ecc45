#include "client/lib/preparation.h"

bool preparation_out_of_memory(struct preparation *preparation)
{
    preparation->out_of_memory = true;
    return error_set(preparation->error, ERROR_SERVICE, "out of memory");
}

void *preparation_allocate(struct preparation *preparation, size_t size)
{
    void *memory = msgpack_zone_malloc(&preparation->arena, size);
    if (!memory)
        preparation_out_of_memory(preparation);
    return memory;
}

bool preparation_add(struct preparation *preparation, struct spans *list, struct span item)
{
    if (!arena_add(&preparation->arena, list, item))
        return preparation_out_of_memory(preparation);
    return true;
}

bool preparation_join(struct preparation *preparation, const struct span parts[JOINED_PARTS],
                      struct span *out)
{
    if (!arena_join(&preparation->arena, parts, out))
        return preparation_out_of_memory(preparation);
    return true;
}
