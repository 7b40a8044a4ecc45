#include "client/lib/tally.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "common/files.h"
#include "common/settings.h"

void tally_add(enum tally_kind kind, int64_t compile_time, const char *reason)
{
    const char *path = setting_text(SETTING_TALLY);
    int fd = path ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOFOLLOW) : -1;
    if (fd < 0)
        return;
    struct span rest = span_of(reason);
    struct span words = span_cut(&rest, '\n');
    struct buffer line = {0};
    buffer_printf(&line, "%d %" PRId64 " %.*s\n", kind, compile_time, SPAN_ARG(words));
    file_write_fd(fd, buffer_span(&line));
    buffer_free(&line);
    close(fd);
}
