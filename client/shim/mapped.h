/* Which file lies behind an address of the program's. */
#ifndef CLIENT_SHIM_MAPPED_H
#define CLIENT_SHIM_MAPPED_H

#include "common/buffer.h"

/* These are added to the front of a list and never changed or freed, so no lock is needed. */
struct mapping {
    struct mapping *next;
    const void *address;
    uint64_t unloads; /* after another, a different library may be at that address */
    uint64_t inode;   /* as stat() tells it */
    char path[];      /* free of links */
};

/* NULL if it is in no file, or memory has run out. `maps` starts empty, and keeps the kernel's list
 * for the caller's next call. */
const struct mapping *mapping_at(const void *address, struct buffer *maps);
/* Whether its path still names the file that is mapped. */
bool mapping_is_current(const struct mapping *mapping);

#endif
