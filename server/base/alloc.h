/* Allocation and reference counts for the daemon and the worker. Both processes abort when memory
 * runs out, and their clients then resend the request or compile in their own process. The client
 * library never uses this module. */
#ifndef SERVER_BASE_ALLOC_H
#define SERVER_BASE_ALLOC_H

#include "common/array.h"
#include "common/buffer.h"

#define NEW(type) ((type *)xcalloc(1, sizeof(type)))

/* As ARRAY_PUSH(), but ends the process if memory runs out. */
#define XARRAY_PUSH(array, ...)         \
    do {                                \
        ARRAY_PUSH(array, __VA_ARGS__); \
        if ((array)->failed)            \
            out_of_memory();            \
    } while (0)

_Noreturn void out_of_memory(void);
/* Like calloc(), strndup() and asprintf(), except that none of the three fails. The caller frees
 * the result. */
void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
char *xstring(struct span text) __attribute__((returns_nonnull));
char *xformat(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
/* Returns a new arena, for the caller to free with msgpack_zone_free(). */
struct msgpack_zone *xarena_new(void) __attribute__((returns_nonnull));
/* Returns the contents of `buffer`. Ends the process if the buffer has run out of memory. */
struct span xspan(const struct buffer *buffer);

/* A reference count, which must be the first member of the counted struct. Not thread-safe. */
struct refcount {
    unsigned references;
    void (*destroy)(struct refcount *refcount);
};

/* retain() adds a reference and returns `object`. release() drops a reference, and destroys the
 * object with the last. Both accept NULL, and any struct that starts with a `struct refcount`. */
void *retain(void *object);
void release(void *object);

#endif
