#include "client/cli/encoding_hint.h"

#include <fcntl.h>
#include <unistd.h>

#include "client/cli/arguments.h"
#include "common/files.h"
#include "common/text.h"

/* What follows a file's name in NVRTC's message about an error on the file's first line. */
#define FIRST_LINE "(1): error"

/* Given the `start` of a file, returns what is wrong with the file's encoding, or NULL. */
static const char *encoding_fault(struct span start)
{
    enum byte_order_mark mark = text_find_mark(start);
    if (mark == MARK_UTF8)
        return "starts with a byte order mark, which NVRTC rejects; save it as UTF-8 without one";
    if (mark == MARK_UTF16)
        return "is in UTF-16; save it as UTF-8";
    return NULL;
}

static const char *encoding_fault_in_file(struct span name)
{
    char path[PATH_MAX];
    char start[4];
    if (!path_copy(path, name))
        return NULL;
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    ssize_t size = pread(fd, start, sizeof start, 0); /* unlike read(), takes nothing from a pipe */
    close(fd);
    if (size <= 0)
        return NULL;
    return encoding_fault((struct span){start, (size_t)size});
}

void hint_encoding(struct span log)
{
    while (log.size) {
        struct span message = span_cut(&log, '\n');
        const char *place = memmem(message.data, message.size, FIRST_LINE, strlen(FIRST_LINE));
        if (!place)
            continue;
        struct span name = {message.data, (size_t)(place - message.data)};
        /* NVRTC quotes the source line below each message, after two spaces. NVRTC 11.8 does not,
         * so the file has to be opened. */
        const char *fault;
        if (span_starts(log, span_of("  ")))
            fault = encoding_fault(span_from(log, 2));
        else
            fault = encoding_fault_in_file(name);
        if (fault) {
            complain(EXIT_SOURCE, "%.*s %s", SPAN_ARG(name), fault);
            return;
        }
    }
}
