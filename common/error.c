#include "common/error.h"

#include <stdarg.h>
#include <stdio.h>

static const char *const names[] = {
#define X(constant, name) [constant] = (name),
    ERROR_KINDS(X)
#undef X
};

void error_format(struct error *error, enum error_kind kind, int number, const char *format, ...)
{
    char text[sizeof error->text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (number) {
        char scratch[128];
        size_t used = strlen(text);
        snprintf(text + used, sizeof text - used, ": %s",
                 strerror_r(number, scratch, sizeof scratch));
    }
    error->kind = kind;
    memcpy(error->text, text, strlen(text) + 1);
}

const char *error_kind_name(enum error_kind kind)
{
    return names[kind];
}

enum error_kind error_kind_parse(struct span name)
{
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (span_is(name, names[i]))
            return (enum error_kind)i;
    return ERROR_SERVICE;
}
