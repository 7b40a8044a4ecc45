#include "server/worker/trace/hooks/file_overlay.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/files.h"
#include "server/base/alloc.h"
#include "server/base/table.h"
#include "server/worker/trace/calls.h"

/* All paths to a file lead to the same copy, because #pragma once goes by the inode. */
struct known_file {
    struct table_entry entry;
    uint64_t identity[2]; /* the device and the inode */
    unsigned copy;        /* the number in the copy's name, or 0 if the text is unchanged */
};

static struct file_overlay current;
static struct table known_files;
static unsigned copy_count;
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

static char *path_of_copy(const struct known_file *file)
{
    return xformat("%s/overlay-%u", current.directory, file->copy);
}

static bool make_copy(struct known_file *file, const char *path, int fd)
{
    struct buffer text = {0};
    if (!file_read_fd(fd, &text) || lseek(fd, 0, SEEK_SET) != 0)
        return false;
    struct span shown = current.rewrite(current.context, span_of(path), xspan(&text));
    bool succeeded = true;
    if (!span_equal(shown, xspan(&text))) {
        file->copy = ++copy_count;
        succeeded = file_replace(path_of_copy(file), shown);
    }
    buffer_free(&text);
    return succeeded;
}

static int open_shown_text(const char *path, int fd, const struct stat *status)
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
    if (!file->copy)
        return fd;
    return open(path_of_copy(file), O_RDONLY | O_CLOEXEC);
}

int file_overlay_apply(const char *path, int fd)
{
    struct stat status;
    if (!is_shown || fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) ||
        !current.wants(current.context, span_of(path)))
        return fd;
    is_shown = false; /* the copies are opened through the hooks too */
    int shown = open_shown_text(path, fd, &status);
    is_shown = true;
    if (shown != fd)
        close(fd);
    if (shown < 0) { /* the compiler's error is then not about the source: hand the job back */
        errno = EIO;
        trace_opened(path, -1, false);
    }
    return shown;
}
