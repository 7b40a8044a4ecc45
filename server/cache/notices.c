#include "server/cache/notices.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/files.h"
#include "server/base/alloc.h"
#include "server/base/log.h"
#include "server/base/task.h"
#include "server/cache/watch.h"

/* A new daemon reads only this much of the end of the file: 16,384 notices. */
enum { KEPT_BYTES = 2 << 20 };
enum { READING = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC };

struct posting {
    struct task task;
    struct notice notice;
    int failure; /* an errno, or 0 */
};

static struct {
    notice_handler *handler;
    char *path;
    uint64_t self; /* this daemon, as a sender */
    int fd;        /* for reading; or -1 */
    off_t offset;  /* of the first notice that has not been read */
    struct path_resolution *watched;
    moment looked;    /* when the file was last watched and read */
    int last_failure; /* the errno of the last posting, or 0 */
} file = {.fd = -1};

static void update_condemned(const struct notice *notice)
{
    if (notice->kind == NOTICE_CONDEMNED)
        condemned_add(&notice->result);
    else if (notice->kind == NOTICE_ACQUITTED)
        condemned_remove(&notice->result);
}

static void deliver(const struct notice *notice)
{
    update_condemned(notice);
    file.handler(notice);
}

static void read_new(notice_handler *take)
{
    struct notice batch[64];
    ssize_t size;
    while ((size = pread(file.fd, batch, sizeof batch, file.offset)) >= (ssize_t)sizeof *batch) {
        for (size_t i = 0; i < (size_t)size / sizeof *batch; i++) {
            file.offset += (off_t)sizeof *batch;
            if (batch[i].sender != file.self)
                take(&batch[i]);
        }
    }
}

/* Returns the offset of the oldest notice that is still of use, in a file of `size` bytes. */
static off_t oldest_kept(off_t size)
{
    if (size < KEPT_BYTES)
        return 0;
    return size - size % (off_t)sizeof(struct notice) - KEPT_BYTES;
}

void notices_open(const char *directory, notice_handler *handler)
{
    file.handler = handler;
    if (!directory)
        return;
    if (getrandom(&file.self, sizeof file.self, 0) != sizeof file.self)
        abort();
    file.path = xformat("%s/notices", directory);
    file.fd = open(file.path, READING | O_CREAT, 0600);
    if (file.fd < 0) {
        log_line("cannot open %s: %s", file.path, strerror(errno));
        return;
    }
    file.watched = xcalloc(1, sizeof *file.watched + sizeof file.watched->slots[0]);
    file.offset = oldest_kept(lseek(file.fd, 0, SEEK_END));
    read_new(update_condemned);
}

void notices_close(void)
{
    if (file.fd >= 0)
        close(file.fd);
    file.fd = -1;
    free(file.watched);
    free(file.path);
    condemned_close();
}

/* A cleaner of temporary files may remove the file, and the next daemon to post then creates a new
 * file. Switches to the new file, if there is any. Returns the size of the file that is then open.
 */
static off_t follow_replacement(void)
{
    struct stat status = {0};
    if (fstat(file.fd, &status) == 0 && status.st_nlink > 0)
        return status.st_size;
    int fd = open(file.path, READING);
    if (fd < 0)
        return status.st_size;
    close(file.fd);
    file.fd = fd;
    file.offset = 0;
    return lseek(fd, 0, SEEK_END);
}

void notices_read(void)
{
    if (file.fd < 0 || (file.watched->count && watch_path_quiet_since(file.watched, file.looked)))
        return;
    /* The watch is added each time, since the daemon sometimes gives all watches back. */
    file.looked = moment_next();
    int descriptor = watch_add(file.path, WATCH_FILE);
    file.watched->count = 0;
    if (descriptor >= 0)
        file.watched->slots[file.watched->count++] = watch_slot(descriptor, span_of(STEP_SELF));
    if (follow_replacement() > file.offset)
        read_new(deliver);
}

static bool append(int fd, const struct notice *notice)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return false;
    /* Readers hold offsets, so the file cannot be shortened. Old notices are punched out instead.
     */
    if (oldest_kept(status.st_size))
        fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, oldest_kept(status.st_size));
    off_t torn = status.st_size % (off_t)sizeof *notice;
    if (torn && ftruncate(fd, status.st_size - torn) != 0)
        return false;
    return file_write_fd(fd, (struct span){(const char *)notice, sizeof *notice});
}

static void write_posting(struct task *task)
{
    struct posting *posting = (struct posting *)task;
    int fd =
        open(file.path, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
    if (fd < 0 || !file_close_after(fd, append(fd, &posting->notice)))
        posting->failure = errno;
}

static void on_posted(struct task *task)
{
    struct error error;
    file.last_failure = ((struct posting *)task)->failure;
    if (!notices_were_sent(&error))
        log_line("%s", error.text);
    free(task);
}

bool notices_were_sent(struct error *error)
{
    if (!file.last_failure)
        return true;
    return error_set(error, ERROR_SERVICE, "cannot tell this cache's other daemons through %s: %s",
                     file.path, strerror(file.last_failure));
}

void notices_post(struct notice notice)
{
    notice.sender = file.self;
    deliver(&notice);
    if (!file.path)
        return;
    struct posting *posting = NEW(struct posting);
    posting->notice = notice;
    task_on_database(&posting->task, write_posting, on_posted);
}
