#include "client/lib/tally.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "common/files.h"
#include "common/settings.h"

socklen_t tally_alarm_address(const char *path, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    snprintf(address->sun_path + 1, sizeof address->sun_path - 1, "%s", path);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(address->sun_path + 1));
}

static void raise_alarm(const char *path)
{
    static atomic_bool raised;
    int cause = errno;
    if (atomic_exchange(&raised, true))
        return;
    struct sockaddr_un address;
    socklen_t size = tally_alarm_address(path, &address);
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (sendto(fd, "", 1, 0, (struct sockaddr *)&address, size) < 0 && errno != EAGAIN)
        dprintf(STDERR_FILENO,
                "warmjit: --summary will leave out this process, which cannot write %s: %s\n", path,
                strerror(cause));
    if (fd >= 0)
        close(fd);
}

void tally_add(enum tally_kind kind, int64_t spared_time, const char *reason)
{
    const char *path = setting_text(SETTING_TALLY);
    if (!path)
        return;
    struct span rest = span_of(reason);
    struct span words = span_cut(&rest, '\n');
    struct buffer line = {0};
    buffer_printf(&line, "%d %" PRId64 " %.*s\n", kind, spared_time, SPAN_ARG(words));
    int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOFOLLOW);
    if (fd < 0 || !file_close_after(fd, file_write_fd(fd, buffer_span(&line))))
        raise_alarm(path);
    buffer_free(&line);
}
