#include "server/base/alloc.h"

#include <msgpack.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "server/base/log.h"

_Noreturn void out_of_memory(void)
{
    log_line("out of memory");
    abort();
}

void *xcalloc(size_t count, size_t size)
{
    if (count == 0)
        count = 1; /* calloc() may return NULL for no bytes */
    void *memory = calloc(count, size);
    if (!memory)
        out_of_memory();
    return memory;
}

struct msgpack_zone *xarena_new(void)
{
    msgpack_zone *arena = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE);
    if (!arena)
        out_of_memory();
    return arena;
}

char *xstring(struct span text)
{
    char *copy = xcalloc(text.size + 1, 1);
    if (text.size)
        memcpy(copy, text.data, text.size);
    return copy;
}

char *xformat(const char *format, ...)
{
    va_list arguments;
    char *text;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (size < 0)
        out_of_memory();
    return text;
}

struct span xspan(const struct buffer *buffer)
{
    if (buffer->failed)
        out_of_memory();
    return buffer_span(buffer);
}

void *retain(void *object)
{
    struct refcount *refcount = object;
    if (refcount)
        refcount->references++;
    return object;
}

void release(void *object)
{
    struct refcount *refcount = object;
    if (refcount && --refcount->references == 0)
        refcount->destroy(refcount);
}
