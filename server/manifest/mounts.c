#include "server/manifest/mounts.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/stat.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/files.h"
#include "common/hash.h"

/* Older kernel headers lack names for the values below. */
enum { UNIQUE_MOUNT_ID = 0x4000, MOUNT_ID_OFFSET = 0x90 };
enum { LUSTRE_MAGIC = 0x0bd00bd0, GPFS_MAGIC = 0x47504653, ZFS_MAGIC = 0x2fc12fc1 };

static uint64_t this_boot;

static void read_boot_id(void)
{
    struct buffer id = {0};
    if (file_read("/proc/sys/kernel/random/boot_id", &id) && id.size)
        this_boot = hash_bytes(HASH_SEED, buffer_span(&id));
    buffer_free(&id);
}

/* Returns a hash of the boot id and the mount id of `fd`. Returns 0 before Linux 6.8, where mount
 * ids are reused. */
static uint64_t unique_id_of(int fd)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct statx status;
    pthread_once(&once, read_boot_id);
    if (!this_boot ||
        syscall(SYS_statx, fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, UNIQUE_MOUNT_ID, &status) ||
        !(status.stx_mask & UNIQUE_MOUNT_ID))
        return 0;
    struct span id = {(const char *)&status + MOUNT_ID_OFFSET, sizeof(uint64_t)};
    return hash_bytes(this_boot, id) | 1;
}

/* Returns a random number, which is drawn again whenever the mount table may have changed. In the
 * meantime, the caller's open file keeps its mount's device number from being reused. */
static uint64_t mount_table_version(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct pollfd table = {.fd = -1, .events = POLLPRI};
    static pid_t owner; /* a forked child would take the parent's events */
    static uint64_t version;

    pthread_mutex_lock(&lock);
    bool watching = table.fd >= 0 && owner == getpid();
    if (!watching) {
        table.fd = open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC);
        owner = getpid();
    }
    if ((!watching || poll(&table, 1, 0) != 0) &&
        getrandom(&version, sizeof version, 0) != sizeof version)
        abort();
    uint64_t now = version | 1;
    pthread_mutex_unlock(&lock);
    return now;
}

uint64_t mount_of(int fd)
{
    uint64_t id = unique_id_of(fd);
    if (id)
        return id;
    return mount_table_version();
}

static bool keeps_a_ctime_of_its_own(uint32_t type)
{
    static const uint32_t types[] = {EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
                                     ZFS_MAGIC,        TMPFS_MAGIC,     NFS_SUPER_MAGIC,
                                     GPFS_MAGIC};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (type == types[i])
            return true;
    return false;
}

/* Image builders write times in whole seconds, or else a single time that shows as both mtime and
 * ctime. Lustre also has only whole seconds, but is never an image. */
uint64_t mount_vouching_for(int fd, int64_t mtime, int64_t ctime)
{
    bool has_fraction = ctime % SECOND != 0;
    struct statfs filesystem;
    if (has_fraction && ctime != mtime)
        return ANY_MOUNT;
    uint32_t type = 0;
    if (fstatfs(fd, &filesystem) == 0)
        type = (uint32_t)filesystem.f_type;
    if (type == LUSTRE_MAGIC || (has_fraction && keeps_a_ctime_of_its_own(type)))
        return ANY_MOUNT;
    return mount_of(fd);
}
