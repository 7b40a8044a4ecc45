/* Allocation for the daemon and the worker, which end when memory does: their clients then resend,
 * or compile by themselves. The client library never uses these. */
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
void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
char *xstring(struct span text) __attribute__((returns_nonnull));
char *xformat(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
/* The contents of a buffer that must not have failed. */
struct span xspan(const struct buffer *buffer);

/* A reference count, as the first member of what it counts. For one thread only. */
struct refcount {
    unsigned references;
    void (*destroy)(struct refcount *refcount);
};

/* Both accept NULL, and any struct that starts with a `struct refcount`. */
void *retain(void *object);
void release(void *object);

#endif
