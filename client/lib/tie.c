#include "client/lib/tie.h"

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

uint64_t tie_directory(void)
{
    const char *chosen = setting_text(SETTING_DIR);
    return chosen ? hash_bytes(HASH_SEED, span_of(chosen))
                  : hash_bytes(hash_bytes(0, span_of(getenv("XDG_CACHE_HOME"))),
                               span_of(getenv("HOME")));
}

bool tie_open(struct tie *tie, int64_t deadline, int64_t patience, struct error *error)
{
    struct places places;
    if (!places_find(&places, error) || !dial(&tie->channel, &places, deadline, patience, error))
        return false;
    tie->pid = getpid();
    tie->socket = socket_of(tie->channel.fd);
    tie->view = places_view();
    tie->view_checked = true;
    tie->directory = tie_directory();
    return true;
}

bool tie_check(struct tie *tie)
{
    if (tie->channel.fd < 0)
        return false;
    tie->view_checked = false;
    if (tie->pid == getpid() && tie->socket == socket_of(tie->channel.fd) &&
        tie->directory == tie_directory())
        return true;
    tie_close(tie);
    return false;
}

bool tie_check_view(struct tie *tie, struct error *error)
{
    struct view view = tie->view_checked ? tie->view : places_view();
    tie->view_checked = true;
    return memcmp(&view, &tie->view, sizeof view) == 0 ||
           error_set(error, ERROR_RETRY, "this process has come to see other files");
}

void tie_close(struct tie *tie)
{
    /* If the program has closed it, the number may be one of its own files by now. */
    if (tie->channel.fd >= 0 && tie->socket != socket_of(tie->channel.fd))
        tie->channel.fd = -1;
    channel_close(&tie->channel);
}
