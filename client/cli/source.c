#include "client/cli/source.h"

#include <errno.h>
#include <unistd.h>

#include "common/files.h"
#include "protocol/request.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static const char *name_of(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

static bool read_within(const char *path, size_t limit, const char *limit_text, struct buffer *text,
                        struct error *error)
{
    if (strcmp(path, "-") == 0 ? file_read_fd_within(STDIN_FILENO, limit, text)
                               : file_read_within(path, limit, text))
        return true;
    if (errno == EFBIG)
        return error_set(error, ERROR_INVALID, "%s is over the limit of %s", name_of(path),
                         limit_text);
    return error_errno(error, ERROR_INVALID, "cannot read %s", name_of(path));
}

bool source_read_raw(const char *path, struct buffer *text, struct error *error)
{
    return read_within(path, FRAME_LIMIT, "1 GiB", text, error);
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
    if (span_starts(bytes, span_of(BYTE_ORDER_MARK)))
        buffer_consume(text, strlen(BYTE_ORDER_MARK));
    return true;
}

bool source_read(const char *path, struct buffer *text, struct error *error)
{
    return read_within(path, SOURCE_LIMIT + strlen(BYTE_ORDER_MARK), "256 MiB", text, error) &&
           source_clean(path, text, error);
}
