/* A growable byte buffer. A zeroed buffer is empty and ready for use.
 *
 * Running out of memory sets `failed` and drops every later write, so a caller checks only once, at
 * the end. The contents are always followed by a NUL that `size` does not count. */
#ifndef COMMON_BUFFER_H
#define COMMON_BUFFER_H

#include "common/span.h"

struct buffer {
    char *data;
    size_t size;
    size_t capacity;
    bool failed;
};

/* Makes room for `size` more bytes after the contents. Returns the start of that room, or NULL if
 * memory has run out. */
char *buffer_reserve(struct buffer *buffer, size_t size);
/* Adds to the contents the first `size` bytes of the room that buffer_reserve() returned. */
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

/* Appends `text`, with `replacement` in place of every occurrence of `part`. */
void buffer_append_replacing(struct buffer *buffer, struct span text, const char *part,
                             struct span replacement);

/* Drops the first `size` bytes. */
void buffer_consume(struct buffer *buffer, size_t size);
/* Frees the storage, and leaves the buffer empty and ready for use again. */
void buffer_free(struct buffer *buffer);

/* Returns the contents, which are valid until the buffer next changes. The span's data is never
 * NULL. */
static inline struct span buffer_span(const struct buffer *buffer)
{
    if (!buffer->data)
        return (struct span){"", buffer->size};
    return (struct span){buffer->data, buffer->size};
}

/* strings_push() and strings_in() use a buffer as an array of pointers to C strings. The buffer
 * does not own the strings. */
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
