/* How far a file's stamp can be believed.
 *
 * A kernel sets the ctime from its clock at each change, so an equal stamp means equal bytes. But
 * the times in an image are whatever its maker wrote. Two reproducible builds of one container
 * agree in device, inode, size and times, and yet hold different headers. Such a stamp vouches for
 * a file only while the very same mount lasts. Safe on any thread. */
#ifndef SERVER_MANIFEST_MOUNTS_H
#define SERVER_MANIFEST_MOUNTS_H

#include <stdint.h>

enum { ANY_MOUNT = 0 };

/* Returns ANY_MOUNT if a clock has set these times of the open file, and else mount_of(). */
uint64_t mount_vouching_for(int fd, int64_t mtime, int64_t ctime);
/* A number that no other mount has, on any machine or after any restart. Before Linux 6.8 it is
 * also another in each process, and after each mount or unmount. Never ANY_MOUNT. */
uint64_t mount_of(int fd);

#endif
