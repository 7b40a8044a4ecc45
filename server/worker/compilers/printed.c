#include "server/worker/compilers/printed.h"

#include <fcntl.h>
#include <unistd.h>

#include "common/files.h"
#include "server/base/alloc.h"

void printed_capture(const char *temporary)
{
    char path[PATH_MAX];
    if (!temporary || !path_format(path, "%s/printed", temporary))
        return;
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, 0600);
    if (fd < 0)
        return;
    dup2(fd, STDOUT_FILENO);
    dup2(fd, STDERR_FILENO);
    close(fd);
}

struct span printed_read(const char *temporary, struct buffer *text)
{
    char path[PATH_MAX];
    if (temporary && path_format(path, "%s/printed", temporary))
        file_read(path, text);
    return xspan(text);
}
