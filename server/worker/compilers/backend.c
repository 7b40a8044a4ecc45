#include "server/worker/compilers/backend.h"

#include <stdlib.h>

#include "server/base/alloc.h"

const char **strings_of(struct spans list, size_t spare)
{
    const char **strings = xcalloc(spare + list.count, sizeof *strings);
    for (size_t i = 0; i < list.count; i++)
        strings[spare + i] = xstring(list.items[i]);
    return strings;
}

struct span option_value(struct spans options, const char *const *names)
{
    for (size_t i = options.count; i-- > 0;) {
        struct span value = options.items[i];
        struct span name = span_cut(&value, '=');
        bool separate = name.size == options.items[i].size && i + 1 < options.count;
        if (separate)
            value = options.items[i + 1];
        for (const char *const *wanted = names; *wanted; wanted++)
            if (span_is(name, *wanted))
                return value;
    }
    return (struct span){0};
}

bool result_refuse(struct result *result, enum verdict verdict, int status, char *message)
{
    *result = (struct result){verdict, status, span_of(message), .log = span_of("")};
    return true;
}

struct spans lowered_names(int (*lookup)(void *program, const char *expression, const char **name),
                           void *program, struct spans expressions)
{
    struct spans names = {xcalloc(expressions.count, sizeof(struct span)), expressions.count};
    for (size_t i = 0; i < expressions.count; i++) {
        const char *name = NULL;
        lookup(program, xstring(expressions.items[i]), &name);
        names.items[i] = span_of(xstring(span_of(name)));
    }
    return names;
}

struct span getter_fetch(const struct getter *getter, void *handle)
{
    size_t size = 0;
    if (!handle || !getter->size || getter->size(handle, &size) != 0 || size <= 1)
        return (struct span){0};
    char *bytes = xcalloc(size + 1, 1);
    if (getter->get(handle, bytes) == 0)
        return (struct span){bytes, size};
    free(bytes);
    return (struct span){0};
}

struct span getter_fetch_text(const struct getter *getter, void *handle)
{
    struct span text = getter_fetch(getter, handle);
    if (!text.size)
        return span_of("");
    if (text.data[text.size - 1] == '\0')
        text.size--;
    return text;
}
