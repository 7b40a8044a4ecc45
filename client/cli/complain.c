#include "client/cli/complain.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

#include "client/cli/print.h"

int complain(enum exit_status status, const char *format, ...)
{
    char text[2 * PATH_MAX];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    struct buffer line = {0};
    text_make_safe(&line, span_of(text));
    fflush(stdout);
    fprintf(stderr, "warmjit: %s\n", buffer_span(&line).data);
    buffer_free(&line);
    return (int)status;
}

int complain_of(const struct error *error)
{
    if (error->kind == ERROR_INVALID)
        return complain(EXIT_USAGE, "%s", error->text);
    return complain(EXIT_SERVICE, "%s", error->text);
}
