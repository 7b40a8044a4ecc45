#include "server/base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "common/files.h"

static char file[PATH_MAX];
static uint64_t file_limit;
static atomic_uint_least64_t file_size; /* the size when opened, plus this process's writes */

static void open_file(void)
{
    int fd = open(file, O_WRONLY | O_CREAT | O_APPEND, 0600);
    file_size = 0;
    if (fd < 0)
        return;
    off_t end = lseek(fd, 0, SEEK_END);
    if (end > 0)
        file_size = (uint64_t)end;
    dup2(fd, STDERR_FILENO);
    close(fd);
}

void log_to_file(const char *path, uint64_t size_limit)
{
    path_format(file, "%s", path);
    file_limit = size_limit;
    open_file();
    log_trim();
}

void log_trim(void)
{
    char older[PATH_MAX];
    if (!file_limit || file_size <= file_limit || !path_format(older, "%s.old", file))
        return;
    rename(file, older);
    open_file();
}

void log_line(const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    /* Names and paths come from the user, and may hold control characters. */
    for (char *at = text; *at; at++)
        if ((unsigned char)*at < ' ' || *at == 0x7f)
            *at = '?';

    char date[32];
    time_t now = time(NULL);
    strftime(date, sizeof date, "%FT%TZ", gmtime_r(&now, &(struct tm){0}));
    int size = dprintf(STDERR_FILENO, "%s %s[%d]: %s\n", date, program_invocation_short_name,
                       getpid(), text);
    if (size > 0)
        file_size += (uint64_t)size;
}
