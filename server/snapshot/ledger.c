#include "server/snapshot/ledger.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/files.h"
#include "common/hash.h"
#include "server/base/alloc.h"

/* The number changes with the layout of the file. */
#define LEDGER_NAME "snapshots.1"
#define ABANDONED_AFTER (SECOND * 60 * 60 * 24)

enum { ACCOUNT_LIMIT = 1024 };

/* An account in the file. The checksum shows up a record that is read while being written. */
struct record {
    uint64_t checksum;
    struct account account;
};

static uint64_t checksum_of(const struct account *account)
{
    return hash_bytes(HASH_SEED, (struct span){(const char *)account, sizeof *account});
}

static off_t offset_of(size_t index)
{
    return (off_t)(index * sizeof(struct record));
}

static struct flock range_of(size_t index, size_t count)
{
    return (struct flock){
        .l_type = F_WRLCK, .l_start = offset_of(index), .l_len = offset_of(count)};
}

/* Locks `count` records from `index` on, without waiting. The lock lasts until `fd` is closed. */
static bool try_lock(int fd, size_t index, size_t count)
{
    struct flock range = range_of(index, count);
    return fcntl(fd, F_OFD_SETLK, &range) == 0;
}

static bool has_owner(int fd, size_t index)
{
    struct flock range = range_of(index, 1);
    return fcntl(fd, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

/* Closes `fd`, and first removes the ledger at `path` if no other daemon has an account there. */
static void close_and_remove_if_unused(int fd, const char *path)
{
    if (try_lock(fd, 0, ACCOUNT_LIMIT) && file_is_at(fd, path))
        unlink(path);
    close(fd);
}

/* ---- Finding the file. ---- */

/* Removes the ledgers that killed daemons have left in a network `directory`. Their nodes may have
 * been restarted since, and then use other names. */
static void remove_abandoned(const char *directory)
{
    DIR *listing = opendir(directory);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        char path[PATH_MAX];
        struct stat status;
        if (!span_starts(span_of(entry->d_name), span_of(LEDGER_NAME "-")) ||
            !path_format(path, "%s/%s", directory, entry->d_name) || lstat(path, &status) != 0 ||
            clock_wall() - clock_nanoseconds(status.st_mtim) < ABANDONED_AFTER)
            continue;
        int fd = open(path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
        if (fd >= 0)
            close_and_remove_if_unused(fd, path);
    }
    closedir(listing);
}

/* On a network file system the cache directory is a subdirectory that is named after the host. A
 * container may have a host name of its own, so the ledger goes in the directory above. */
static bool find_network_path(struct ledger *ledger)
{
    char directory[PATH_MAX];
    struct buffer boot_id = {0};
    bool found = path_format(directory, "%s/..", ledger->cache_directory) &&
                 file_read("/proc/sys/kernel/random/boot_id", &boot_id);
    if (found) {
        struct span lines = xspan(&boot_id);
        struct span id = span_cut(&lines, '\n');
        found = path_format(ledger->path, "%s/" LEDGER_NAME "-%.*s", directory, SPAN_ARG(id));
        remove_abandoned(directory);
    }
    buffer_free(&boot_id);
    return found;
}

static bool find_path(struct ledger *ledger)
{
    struct statfs status;
    if (statfs(ledger->cache_directory, &status) != 0)
        return false;
    if (!filesystem_is_local(status.f_type))
        return find_network_path(ledger);
    return path_format(ledger->path, "%s/" LEDGER_NAME, ledger->cache_directory);
}

/* ---- This daemon's account. ---- */

static void leave(struct ledger *ledger)
{
    if (ledger->fd >= 0)
        close_and_remove_if_unused(ledger->fd, ledger->path);
    ledger->fd = -1;
}

/* Opens the ledger, and takes the first account that has no owner. */
static bool join(struct ledger *ledger, struct error *error)
{
    if (!*ledger->path && !find_path(ledger)) {
        *ledger->path = '\0';
        return error_errno(error, ERROR_SERVICE, "cannot name a file in %s",
                           ledger->cache_directory);
    }
    int fd = open(ledger->path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_errno(error, ERROR_SERVICE, "cannot open %s", ledger->path);
    for (size_t index = 0; index < ACCOUNT_LIMIT; index++) {
        if (try_lock(fd, index, 1)) {
            ledger->fd = fd;
            ledger->index = index;
            ledger->written.count = 0;
            return true;
        }
        if (errno != EAGAIN && errno != EACCES)
            break;
    }
    error_errno(error, ERROR_SERVICE, "cannot lock %s", ledger->path);
    close(fd);
    return false;
}

static bool write_own(struct ledger *ledger, const struct account *own, struct error *error)
{
    if (memcmp(own, &ledger->written, sizeof *own) == 0)
        return true;
    struct record record = {checksum_of(own), *own};
    if (pwrite(ledger->fd, &record, sizeof record, offset_of(ledger->index)) != sizeof record)
        return error_errno(error, ERROR_SERVICE, "cannot write %s", ledger->path);
    ledger->written = *own;
    return true;
}

/* ---- The other daemons' accounts. ---- */

/* A record that is being written is left out, and so is counted only at the next exchange. Opening
 * the file afresh makes NFS exchange its cached pages with the server, which matters if another
 * container has mounted the file system separately. */
static bool read_others(const struct ledger *ledger, struct accounts *others, struct error *error)
{
    struct buffer bytes = {0};
    bool was_read = file_read_within(ledger->path, (size_t)offset_of(ACCOUNT_LIMIT), &bytes);
    if (!was_read)
        error_errno(error, ERROR_SERVICE, "cannot read %s", ledger->path);
    for (size_t index = 0; was_read && index < bytes.size / sizeof(struct record); index++) {
        struct record record;
        memcpy(&record, bytes.data + offset_of(index), sizeof record);
        if (index != ledger->index && record.checksum == checksum_of(&record.account) &&
            record.account.count <= SNAPSHOT_LIMIT && has_owner(ledger->fd, index))
            XARRAY_PUSH(others, record.account);
    }
    buffer_free(&bytes);
    return was_read;
}

void ledger_init(struct ledger *ledger, const char *cache_directory)
{
    *ledger = (struct ledger){.cache_directory = cache_directory, .fd = -1};
}

bool ledger_exchange(struct ledger *ledger, const struct account *own, struct accounts *others,
                     struct error *error)
{
    /* The user may have removed the file, or a daemon that left as this daemon joined. */
    if (!own->count || (ledger->fd >= 0 && !file_is_at(ledger->fd, ledger->path)))
        leave(ledger);
    if (!own->count)
        return true;
    if (ledger->fd < 0 && !join(ledger, error))
        return false;
    return write_own(ledger, own, error) && read_others(ledger, others, error);
}
