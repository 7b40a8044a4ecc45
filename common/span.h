/* A span is a pointer and a size: a run of bytes that belongs to something else, and need not end
 * in a NUL. A span whose `data` is NULL is absent, which differs from empty. */
#ifndef COMMON_SPAN_H
#define COMMON_SPAN_H

#include <string.h>

#include "common/base.h"

struct span {
    const char *data; /* NULL if the span is absent */
    size_t size;
};

struct spans {
    struct span *items;
    size_t count;
};

/* Expands to the two arguments that printf() needs for "%.*s". */
#define SPAN_ARG(span) (int)(span).size, (span).data ? (span).data : ""

/* Returns the span of a C string. NULL gives an absent span. Forced inline, which takes less space
 * than the copy in each object file that -Os would make. */
static inline __attribute__((always_inline)) struct span span_of(const char *text)
{
    struct span span = {text, 0};
    if (text)
        span.size = strlen(text);
    return span;
}

/* Returns `span` without the first `offset` bytes. `offset` must not exceed the size. */
static inline struct span span_from(struct span span, size_t offset)
{
    if (!span.data)
        return (struct span){0};
    return (struct span){span.data + offset, span.size - offset};
}

static inline bool span_starts(struct span span, struct span prefix)
{
    return span.size >= prefix.size &&
           (!prefix.size || (span.data && memcmp(span.data, prefix.data, prefix.size) == 0));
}

/* Compares the bytes only, so an absent span equals an empty span. */
static inline bool span_equal(struct span a, struct span b)
{
    return a.size == b.size && span_starts(a, b);
}

static inline bool span_is(struct span span, const char *text)
{
    return span_equal(span, span_of(text));
}

/* Returns the index of `name` among the `count` names, or `count` if no name matches. */
static inline unsigned span_index(struct span name, const char *const *names, unsigned count)
{
    unsigned index = 0;
    while (index < count && !span_is(name, names[index]))
        index++;
    return index;
}

static inline bool span_contains(struct span span, const char *text)
{
    return span.size && memmem(span.data, span.size, text, strlen(text));
}

/* Returns the text of `rest` before the first `separator`, and advances `rest` past the separator.
 * With no separator, returns all of `rest` and leaves `rest` empty. */
static inline struct span span_cut(struct span *rest, char separator)
{
    struct span head = *rest;
    const char *found = NULL;
    if (head.size)
        found = memchr(head.data, separator, head.size);
    size_t consumed = head.size;
    if (found) {
        head.size = (size_t)(found - head.data);
        consumed = head.size + 1;
    }
    *rest = span_from(*rest, consumed);
    return head;
}

#endif
