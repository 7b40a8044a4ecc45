#include "rewrite/diagnostic.h"

#include <stdarg.h>
#include <stdio.h>

void diagnose(struct diagnostics *diagnostics, enum severity severity, unsigned line,
              const char *format, ...)
{
    static const char *const names[] = {"note", "warning", "error"};
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);

    buffer_append(diagnostics->log, diagnostics->file.data, diagnostics->file.size);
    if (line)
        buffer_printf(diagnostics->log, ":%u", line);
    buffer_printf(diagnostics->log, ": %s: %s\n", names[severity], text);
    if (severity == SEVERITY_ERROR)
        diagnostics->errors++;
}
