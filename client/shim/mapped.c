#include "client/shim/mapped.h"

#include <fcntl.h>
#include <link.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/files.h"
#include "common/handoff.h"

/* These are added to the front of a list and never changed or freed, so no lock is needed. */
struct mapping {
    struct mapping *next;
    any_function *function;
    unsigned long long unloads; /* after another, a different library may be at that address */
    uint64_t inode;             /* as stat() tells it */
    char path[];
};

static _Atomic(struct mapping *) mappings;

static int count_unloads(struct dl_phdr_info *library, size_t size, void *count)
{
    (void)size;
    *(unsigned long long *)count = library->dlpi_subs;
    return 1;
}

/* A line is "start-end permissions offset device inode path". */
static struct mapping *read_mapping(uintptr_t address)
{
    struct buffer maps = {0};
    struct mapping *mapping = NULL;
    file_read("/proc/self/maps", &maps);
    for (struct span rest = buffer_span(&maps); rest.size && !mapping;) {
        struct span line = span_cut(&rest, '\n');
        char *at;
        uintptr_t start = strtoul(line.data, &at, 16);
        if (address < start || address >= strtoul(at + 1, NULL, 16))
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
    buffer_free(&maps);
    return mapping;
}

static bool is_still_there(const struct mapping *mapping)
{
    struct stat status;
    return stat(mapping->path, &status) == 0 && status.st_ino == mapping->inode;
}

/* Before Linux 6.8, the maps give the number that a file has beneath an overlay, and stat() may
 * give another, as in Apptainer's containers. Mapping the path shows whether it is the same file.
 */
static void translate_inode(struct mapping *mapping)
{
    int fd = open(mapping->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return;
    void *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);
    if (page != MAP_FAILED) {
        struct stat status;
        struct mapping *again = read_mapping((uintptr_t)page);
        if (again && again->inode == mapping->inode && fstat(fd, &status) == 0)
            mapping->inode = status.st_ino;
        free(again);
        munmap(page, 1);
    }
    close(fd);
}

static const struct mapping *find_mapping(any_function *function)
{
    unsigned long long unloads = 0;
    dl_iterate_phdr(count_unloads, &unloads);
    struct mapping *mapping = mappings;
    handoff_after_load(&mappings);
    for (; mapping && mapping->unloads == unloads; mapping = mapping->next)
        if (mapping->function == function)
            return mapping;
    mapping = read_mapping((uintptr_t)function);
    if (!mapping)
        return NULL;
    if (!is_still_there(mapping))
        translate_inode(mapping);
    mapping->function = function;
    mapping->unloads = unloads;
    handoff_before_store(&mappings);
    while (!atomic_compare_exchange_weak(&mappings, &mapping->next, mapping))
        continue;
    return mapping;
}

static bool is_vendors(struct span name, enum vendor vendor)
{
    if (vendor == VENDOR_HIPRTC) /* before ROCm 7, the runtime has hiprtc's functions too */
        return span_starts(name, span_of("libhiprtc")) || span_starts(name, span_of("libamdhip64"));
    return span_starts(name, span_of(vendor == VENDOR_NVRTC ? "libnvrtc" : "libnvJitLink"));
}

const char *mapped_library(any_function *function, enum vendor vendor, struct error *error)
{
    const struct mapping *mapping = find_mapping(function);
    if (!mapping)
        error_set(error, ERROR_HANDBACK, "the compiler is in no file that can be named");
    else if (!is_vendors(path_base(span_of(mapping->path)), vendor))
        error_set(error, ERROR_HANDBACK, "the compiler is built into %s", mapping->path);
    else if (!is_still_there(mapping))
        error_set(error, ERROR_HANDBACK,
                  "the compiler's library has been replaced since the program loaded it");
    else
        return mapping->path;
    return NULL;
}
