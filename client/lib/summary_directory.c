#include "client/lib/summary_directory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/paths.h"

static bool name_mark(char path[PATH_MAX], const char *directory, const char *name)
{
    return path_format(path, "%s/%s.seen", directory, name);
}

void summary_directory_mark(const char *directory, const char *name)
{
    char path[PATH_MAX];
    if (!name_mark(path, directory, name))
        return;
    int fd = open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (fd >= 0)
        close(fd);
}

bool summary_directory_has_mark(const char *directory, const char *name)
{
    char path[PATH_MAX];
    return name_mark(path, directory, name) && access(path, F_OK) == 0;
}

socklen_t summary_directory_alarm_address(const char *directory, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    snprintf(address->sun_path + 1, sizeof address->sun_path - 1, "%s", directory);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(address->sun_path + 1));
}

void summary_directory_raise_alarm(const char *directory)
{
    static atomic_bool raised;
    int cause = errno;
    if (atomic_exchange(&raised, true))
        return;
    struct sockaddr_un address;
    socklen_t size = summary_directory_alarm_address(directory, &address);
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    /* EAGAIN means that the socket is full of other processes' alarms, which serve as well. */
    if (sendto(fd, "", 1, 0, (struct sockaddr *)&address, size) < 0 && errno != EAGAIN)
        dprintf(STDERR_FILENO,
                "warmjit: --summary will leave out this process, which cannot write %s: %s\n",
                directory, strerror(cause));
    if (fd >= 0)
        close(fd);
}
