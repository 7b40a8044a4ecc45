/* Finds the file that is mapped at an address of this process, and tells whether the file has been
 * replaced on disk since. */
#ifndef CLIENT_SHIM_MAPPED_H
#define CLIENT_SHIM_MAPPED_H

#include "common/buffer.h"

/* Mappings are added to the front of a list and never changed or freed, so no lock is needed. */
struct mapping {
    struct mapping *next;
    const void *address;
    /* How many libraries had been unloaded. After another unload, the address may be reused. */
    uint64_t unloads;
    uint64_t inode; /* as stat() reports */
    char path[];    /* with links resolved */
};

/* Returns the mapping that holds `address`; or NULL if no file is mapped there, or memory has run
 * out. `maps` starts empty, keeps the kernel's list between calls, and is freed by the caller. */
const struct mapping *mapping_at(const void *address, struct buffer *maps);
/* Whether the mapping's path still names the file that is mapped. */
bool mapping_is_current(const struct mapping *mapping);

#endif
