#include "client/lib/link.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/hash.h"
#include "common/settings.h"

static ino_t socket_of(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

uint64_t link_directory(void)
{
    const char *chosen = setting_text(SETTING_DIR);
    return chosen ? hash_bytes(HASH_SEED, span_of(chosen))
                  : hash_bytes(hash_bytes(0, span_of(getenv("XDG_CACHE_HOME"))),
                               span_of(getenv("HOME")));
}

bool link_open(struct link *link, int64_t deadline, int64_t patience, struct error *error)
{
    struct places places;
    if (!places_find(&places, error) || !dial(&link->channel, &places, deadline, patience, error))
        return false;
    link->pid = getpid();
    link->socket = socket_of(link->channel.fd);
    link->view = places_view();
    link->directory = link_directory();
    return true;
}

bool link_check(struct link *link)
{
    if (link->channel.fd < 0)
        return false;
    struct view view = places_view();
    if (link->pid == getpid() && link->socket == socket_of(link->channel.fd) &&
        link->directory == link_directory() && memcmp(&view, &link->view, sizeof view) == 0)
        return true;
    link_close(link);
    return false;
}

void link_close(struct link *link)
{
    /* If the program has closed it, the number may be one of its own files by now. */
    if (link->channel.fd >= 0 && link->socket != socket_of(link->channel.fd))
        link->channel.fd = -1;
    channel_close(&link->channel);
}
