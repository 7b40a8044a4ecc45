/* A growable array of any type:
 *
 *     ARRAY(struct span) names = {0};
 *     ARRAY_PUSH(&names, span_of("x"));
 *     ARRAY_FOREACH (struct span, name, &names) use(*name);
 *     ARRAY_FREE(&names);
 *
 * A zeroed array is empty and ready. As with a buffer, running out of memory sets `failed` and
 * drops every later push, so a caller checks once, at the end. The daemon and the worker use
 * XARRAY_PUSH() from server/base/alloc.h instead, which ends the process.
 *
 * To pass an array between functions, give its type a name: struct names ARRAY_OF(struct span);
 * The macros evaluate `array` more than once. */
#ifndef COMMON_ARRAY_H
#define COMMON_ARRAY_H

#include <stdlib.h>

#include "common/base.h"

#define ARRAY_OF(type)                                        \
    {                                                         \
        type *items; /* NOLINT(bugprone-macro-parentheses) */ \
        size_t count;                                         \
        size_t capacity;                                      \
        bool failed;                                          \
    }
#define ARRAY(type) struct ARRAY_OF(type)

/* Appends a value. The value must not refer to the array's own items, which may move. */
#define ARRAY_PUSH(array, ...)                                                               \
    do {                                                                                     \
        if (!(array)->failed && (array)->count == (array)->capacity)                         \
            (array)->items = array_grow((array)->items, sizeof(__typeof__(*(array)->items)), \
                                        &(array)->capacity, &(array)->failed);               \
        if (!(array)->failed) {                                                              \
            (array)->items[(array)->count] = (__VA_ARGS__);                                  \
            (array)->count++;                                                                \
        }                                                                                    \
    } while (0)

/* Points `item` at each of the array's items in turn. */
#define ARRAY_FOREACH(type, item, array)                                       \
    for (type *item = (array)->items; /* NOLINT(bugprone-macro-parentheses) */ \
         (item) && (item) < (array)->items + (array)->count; (item)++)

/* Frees the array's storage, but nothing that its items point to, and leaves the array empty. */
#define ARRAY_FREE(array)                     \
    do {                                      \
        free((array)->items);                 \
        *(array) = (__typeof__(*(array))){0}; \
    } while (0)

/* The slow path of ARRAY_PUSH(). Returns larger storage, and updates `capacity`. If memory runs
 * out, sets `failed` and returns `items` as they were. */
void *array_grow(void *items, size_t item_size, size_t *capacity, bool *failed);

#endif
