/* Decides how far a file's stamp (device, inode, size and times) proves that the file is unchanged.
 *
 * Normally the kernel sets the ctime from its clock at each change, so an equal stamp means equal
 * bytes. But the times in a file system image are whatever the image's builder wrote. Two
 * reproducible builds of a container can agree in every part of a stamp, and yet hold different
 * headers. Such a stamp can be trusted only for as long as the very same mount lasts. Safe on any
 * thread. */
#ifndef SERVER_MANIFEST_MOUNTS_H
#define SERVER_MANIFEST_MOUNTS_H

#include <stdint.h>

enum { ANY_MOUNT = 0 };

/* Returns the mount on which the stamp of the open file `fd` can be trusted. That is ANY_MOUNT if a
 * real clock has set `mtime` and `ctime`, and otherwise mount_of(fd). */
uint64_t mount_vouching_for(int fd, int64_t mtime, int64_t ctime);
/* Returns a number for the mount of `fd` that no other mount has, on any machine or after any
 * restart. Before Linux 6.8, the number also differs between processes, and changes with each mount
 * or unmount. Never returns ANY_MOUNT. */
uint64_t mount_of(int fd);

#endif
