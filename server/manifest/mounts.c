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

/* Older kernel headers name none of these. */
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

/* Returns 0 before Linux 6.8, whose ids are the first that are not used again. */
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

/* A random number, drawn again whenever the table of mounts may have changed. The caller's open
 * file keeps its own mount's device number from being used again meanwhile. */
static uint64_t era_of_mount_table(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct pollfd table = {.fd = -1, .events = POLLPRI};
    static pid_t owner; /* a forked child would take the parent's events */
    static uint64_t era;

    pthread_mutex_lock(&lock);
    bool watching = table.fd >= 0 && owner == getpid();
    if (!watching) {
        table.fd = open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC);
        owner = getpid();
    }
    if ((!watching || poll(&table, 1, 0) != 0) && getrandom(&era, sizeof era, 0) != sizeof era)
        abort();
    uint64_t now = era | 1;
    pthread_mutex_unlock(&lock);
    return now;
}

uint64_t mount_of(int fd)
{
    uint64_t id = unique_id_of(fd);
    return id ? id : era_of_mount_table();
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

/* Image builders write whole seconds; or else one time, which is shown as the ctime too. Lustre has
 * only whole seconds, but is never an image. */
uint64_t mount_vouching_for(int fd, int64_t mtime, int64_t ctime)
{
    bool fine = ctime % SECOND != 0;
    struct statfs filesystem;
    if (fine && ctime != mtime)
        return ANY_MOUNT;
    uint32_t type = fstatfs(fd, &filesystem) == 0 ? (uint32_t)filesystem.f_type : 0;
    if (type == LUSTRE_MAGIC || (fine && keeps_a_ctime_of_its_own(type)))
        return ANY_MOUNT;
    return mount_of(fd);
}
