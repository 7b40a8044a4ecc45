#include "client/cli/source.h"

#include <errno.h>
#include <unistd.h>

#include "common/files.h"
#include "common/text.h"
#include "protocol/request.h"

/* Returns what a message should call `path`. */
static const char *name_of(const char *path)
{
    if (strcmp(path, "-") == 0)
        return "standard input";
    return path;
}

/* Reads at most `limit` bytes into `text`. `limit_text` gives that limit in words, for an error. */
static bool read_within(const char *path, size_t limit, const char *limit_text, struct buffer *text,
                        struct error *error)
{
    bool ok;
    if (strcmp(path, "-") == 0)
        ok = file_read_fd_within(STDIN_FILENO, limit, text);
    else
        ok = file_read_within(path, limit, text);
    if (ok)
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
    enum byte_order_mark mark = text_find_mark(bytes);
    if (mark == MARK_UTF16)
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
    if (mark == MARK_UTF8)
        buffer_consume(text, UTF8_MARK_SIZE);
    return true;
}

bool source_read(const char *path, struct buffer *text, struct error *error)
{
    return read_within(path, SOURCE_LIMIT + UTF8_MARK_SIZE, "256 MiB", text, error) &&
           source_clean(path, text, error);
}
