#include "common/array.h"

enum { FIRST_CAPACITY = 8 };

void *array_grow(void *items, size_t item_size, size_t *capacity, bool *failed)
{
    size_t wanted = *capacity * 2;
    if (wanted == 0)
        wanted = FIRST_CAPACITY;
    void *grown = NULL;
    if (wanted <= SIZE_MAX / item_size)
        grown = realloc(items, wanted * item_size);
    if (!grown) {
        *failed = true;
        return items;
    }
    *capacity = wanted;
    return grown;
}
