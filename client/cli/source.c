#include "client/cli/source.h"

#include <fcntl.h>
#include <sys/stat.h>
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
    bool is_input = strcmp(path, "-") == 0;
    int fd = is_input ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    bool too_long = fd >= 0 && fstat(fd, &status) == 0 && (uint64_t)status.st_size > limit;
    bool read = fd >= 0 && !too_long && file_read_within(fd, limit, text);
    if (too_long || text->size > limit)
        error_set(error, ERROR_INVALID, "%s is over the limit of %s", name_of(path), limit_text);
    else if (!read)
        error_errno(error, ERROR_INVALID, "cannot read %s", name_of(path));
    if (fd >= 0 && !is_input)
        close(fd);
    return read;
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
