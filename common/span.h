/* A borrowed run of bytes. It owns nothing and need not end in a NUL. */
#ifndef COMMON_SPAN_H
#define COMMON_SPAN_H

#include <string.h>

#include "common/base.h"

struct span {
    const char *data; /* NULL means "not given", which differs from empty */
    size_t size;
};

struct spans {
    struct span *items;
    size_t count;
};

/* Arguments for "%.*s". */
#define SPAN_ARG(span) (int)(span).size, (span).data ? (span).data : ""

static inline struct span span_of(const char *text)
{
    return (struct span){text, text ? strlen(text) : 0};
}

static inline struct span span_from(struct span span, size_t offset)
{
    return span.data ? (struct span){span.data + offset, span.size - offset} : (struct span){0};
}

static inline bool span_starts(struct span span, struct span prefix)
{
    return span.size >= prefix.size &&
           (!prefix.size || (span.data && memcmp(span.data, prefix.data, prefix.size) == 0));
}

static inline bool span_equal(struct span a, struct span b)
{
    return a.size == b.size && span_starts(a, b);
}

static inline bool span_is(struct span span, const char *text)
{
    return span_equal(span, span_of(text));
}

/* Returns `count` for a name that is not among `names`. */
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

/* Takes the text before the first `separator` off the front of `rest`, and the separator too. */
static inline struct span span_cut(struct span *rest, char separator)
{
    const char *found = rest->size ? memchr(rest->data, separator, rest->size) : NULL;
    struct span head = {rest->data, found ? (size_t)(found - rest->data) : rest->size};
    *rest = span_from(*rest, found ? head.size + 1 : head.size);
    return head;
}

#endif
