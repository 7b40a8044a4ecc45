/* A growable byte buffer. A zeroed one is empty and ready.
 *
 * Running out of memory sets `failed` and drops every later write, so a caller checks once, at the
 * end. The contents are always followed by a NUL that `size` does not count. */
#ifndef COMMON_BUFFER_H
#define COMMON_BUFFER_H

#include "common/span.h"

struct buffer {
    char *data;
    size_t size;
    size_t capacity;
    bool failed;
};

/* Returns room for `size` more bytes, or NULL. buffer_commit() counts those that were filled. */
char *buffer_reserve(struct buffer *buffer, size_t size);
void buffer_commit(struct buffer *buffer, size_t size);

/* The slow path of buffer_append(). */
void buffer_append_growing(struct buffer *buffer, const void *data, size_t size);

static inline void buffer_append(struct buffer *buffer, const void *data, size_t size)
{
    if (buffer->failed || !buffer->data || !data || size >= buffer->capacity - buffer->size) {
        buffer_append_growing(buffer, data, size);
        return;
    }
    *(char *)mempcpy(buffer->data + buffer->size, data, size) = '\0';
    buffer->size += size;
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Appends `text` with each `part` replaced. */
void buffer_append_replacing(struct buffer *buffer, struct span text, const char *part,
                             struct span replacement);

/* Drops the first `size` bytes. */
void buffer_consume(struct buffer *buffer, size_t size);
void buffer_free(struct buffer *buffer);

static inline struct span buffer_span(const struct buffer *buffer)
{
    return (struct span){buffer->data ? buffer->data : "", buffer->size};
}

/* A buffer as an array of C strings, which it does not own. */
static inline void strings_push(struct buffer *list, const char *text)
{
    buffer_append(list, &text, sizeof text);
}

static inline char **strings_in(const struct buffer *list, size_t *count)
{
    *count = list->size / sizeof(char *);
    return (char **)(void *)list->data;
}

#endif
