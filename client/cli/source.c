#include "client/cli/source.h"

#include <unistd.h>

#include "common/files.h"

bool source_read(const char *path, struct buffer *text, struct error *error)
{
    bool piped = strcmp(path, "-") == 0;
    const char *name = piped ? "standard input" : path;
    if (!(piped ? file_read_fd(STDIN_FILENO, text) : file_read(path, text)))
        return error_errno(error, ERROR_INVALID, "cannot read %s", name);
    struct span bytes = buffer_span(text);
    if (span_starts(bytes, span_of("\xff\xfe")) || span_starts(bytes, span_of("\xfe\xff")))
        return error_set(error, ERROR_INVALID, "%s is in UTF-16; save it as UTF-8", name);
    if (strlen(bytes.data) < bytes.size)
        return error_set(
            error, ERROR_INVALID,
            "%s has a NUL at byte %zu: it is not text, or is in UTF-16 instead of UTF-8", name,
            strlen(bytes.data));
    if (span_starts(bytes, span_of("\xef\xbb\xbf")))
        buffer_consume(text, 3);
    return true;
}
