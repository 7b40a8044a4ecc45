#include "client/shim/mapped.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/files.h"
#include "common/handoff.h"
#include "common/loaded.h"

static _Atomic(struct mapping *) mappings;

/* Returns a new mapping for `address`, or NULL. Reads /proc/self/maps into `maps` if that buffer is
 * empty. Each line there is "start-end permissions offset device inode path". */
static struct mapping *read_mapping(uintptr_t address, struct buffer *maps)
{
    struct mapping *mapping = NULL;
    if (!maps->size)
        file_read("/proc/self/maps", maps);
    for (struct span rest = buffer_span(maps); rest.size && !mapping;) {
        struct span line = span_cut(&rest, '\n');
        char *dash;
        uintptr_t start = strtoul(line.data, &dash, 16);
        if (address < start || address >= strtoul(dash + 1, NULL, 16))
            continue;
        for (int field = 0; field < 4; field++)
            span_cut(&line, ' ');
        uint64_t inode = strtoull(line.data, NULL, 10);
        span_cut(&line, '/');
        mapping = calloc(1, sizeof *mapping + line.size + sizeof "/");
        if (mapping) {
            mapping->inode = inode;
            memcpy(stpcpy(mapping->path, "/"), line.data, line.size);
        }
    }
    return mapping;
}

bool mapping_is_current(const struct mapping *mapping)
{
    struct stat status;
    return stat(mapping->path, &status) == 0 && status.st_ino == mapping->inode;
}

/* Before Linux 6.8, /proc/self/maps gives the inode that a file has beneath an overlay, while
 * stat() may give a different inode, as in Apptainer's containers. This function maps the path
 * again. If the new mapping shows the same inode, the file is unchanged, and stat()'s inode is
 * recorded. */
static void translate_inode(struct mapping *mapping)
{
    int fd = open(mapping->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return;
    void *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);
    if (page != MAP_FAILED) {
        struct stat status;
        struct buffer maps = {0};
        struct mapping *again = read_mapping((uintptr_t)page, &maps);
        buffer_free(&maps);
        if (again && again->inode == mapping->inode && fstat(fd, &status) == 0)
            mapping->inode = status.st_ino;
        free(again);
        munmap(page, 1);
    }
    close(fd);
}

const struct mapping *mapping_at(const void *address, struct buffer *maps)
{
    uint64_t unloads = loaded_counts().unloads;
    struct mapping *mapping = mappings;
    handoff_after_load(&mappings);
    for (; mapping && mapping->unloads == unloads; mapping = mapping->next)
        if (mapping->address == address)
            return mapping;
    mapping = read_mapping((uintptr_t)address, maps);
    if (!mapping)
        return NULL;
    if (!mapping_is_current(mapping))
        translate_inode(mapping);
    mapping->address = address;
    mapping->unloads = unloads;
    handoff_before_store(&mappings);
    while (!atomic_compare_exchange_weak(&mappings, &mapping->next, mapping))
        continue;
    return mapping;
}
