#include "client/cli/source.h"

#include <unistd.h>

#include "common/files.h"

static const char *name_of(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

bool source_read_raw(const char *path, struct buffer *text, struct error *error)
{
    return (strcmp(path, "-") == 0 ? file_read_fd(STDIN_FILENO, text) : file_read(path, text)) ||
           error_errno(error, ERROR_INVALID, "cannot read %s", name_of(path));
}

bool source_clean(const char *path, struct buffer *text, struct error *error)
{
    const char *name = name_of(path);
    struct span bytes = buffer_span(text);
    if (span_starts(bytes, span_of("\xff\xfe")) || span_starts(bytes, span_of("\xfe\xff")))
        return error_set(error, ERROR_INVALID, "%s is in UTF-16; save it as UTF-8", name);
    if (strlen(bytes.data) < bytes.size)
        return error_set(
            error, ERROR_INVALID,
            "%s has a NUL at byte %zu: it is not text, or is in UTF-16 instead of UTF-8", name,
            strlen(bytes.data));
    /* The compiler would see one long line, and a first directive or comment would swallow the
     * rest. */
    if (span_contains(bytes, "\r") && !span_contains(bytes, "\n"))
        return error_set(error, ERROR_INVALID, "%s ends its lines with CR alone; save it with LF",
                         name);
    if (span_starts(bytes, span_of("\xef\xbb\xbf")))
        buffer_consume(text, 3);
    return true;
}

bool source_read(const char *path, struct buffer *text, struct error *error)
{
    return source_read_raw(path, text, error) && source_clean(path, text, error);
}
