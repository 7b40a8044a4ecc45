#include "server/worker/trace/hooks/file_overlay.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/files.h"
#include "server/base/alloc.h"
#include "server/base/table.h"
#include "server/worker/trace/trace.h"

/* All paths to one file lead to one copy, since #pragma once goes by the inode. */
struct known_file {
    struct table_entry entry;
    uint64_t identity[2];
    unsigned copy; /* its number in the directory, or 0 if the file serves as it is */
};

static struct file_overlay current;
static struct table known_files;
static unsigned copies;
static _Thread_local bool is_shown;

void file_overlay_set(struct file_overlay overlay)
{
    current = overlay;
}

bool file_overlay_show(bool shown)
{
    bool was_shown = is_shown;
    is_shown = shown && current.rewrite;
    return was_shown;
}

static char *path_of(const struct known_file *file)
{
    return xformat("%s/overlay-%u", current.directory, file->copy);
}

static bool make_copy(struct known_file *file, const char *path, int fd)
{
    struct buffer text = {0};
    if (!file_read_fd(fd, &text) || lseek(fd, 0, SEEK_SET) != 0)
        return false;
    struct span shown = current.rewrite(current.context, span_of(path), xspan(&text));
    if (!span_equal(shown, xspan(&text)))
        file->copy = ++copies;
    bool made = !file->copy || file_replace(path_of(file), shown);
    buffer_free(&text);
    return made;
}

static int open_stand_in(const char *path, int fd, const struct stat *status)
{
    uint64_t identity[2] = {status->st_dev, status->st_ino};
    struct span key = {(const char *)identity, sizeof identity};
    struct known_file *file = table_find(&known_files, key);
    if (!file) {
        file = NEW(struct known_file);
        if (!make_copy(file, path, fd))
            return -1;
        key.data = memcpy(file->identity, identity, sizeof identity);
        table_add(&known_files, file, key);
    }
    return file->copy ? open(path_of(file), O_RDONLY | O_CLOEXEC) : fd;
}

int file_overlay_apply(const char *path, int fd)
{
    struct stat status;
    if (!is_shown || fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) ||
        !current.wants(current.context, span_of(path)))
        return fd;
    is_shown = false; /* the copies are opened through the hooks too */
    int shown = open_stand_in(path, fd, &status);
    is_shown = true;
    if (shown != fd)
        close(fd);
    if (shown < 0) { /* what the compiler now says is no dependency about the source */
        errno = EIO;
        trace_opened(path, -1, false);
    }
    return shown;
}
