#include "client/shim/mapped.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "common/files.h"

struct mapping {
    any_function *function;
    uint64_t inode;
    char path[PATH_MAX];
};

/* A line is "start-end permissions offset device inode path". */
static bool find_mapping(struct mapping *mapping, any_function *function)
{
    struct buffer maps = {0};
    bool found = false;
    file_read("/proc/self/maps", &maps);
    for (struct span rest = buffer_span(&maps); rest.size && !found;) {
        struct span line = span_cut(&rest, '\n');
        char *at;
        uintptr_t start = strtoul(line.data, &at, 16);
        if ((uintptr_t)function < start || (uintptr_t)function >= strtoul(at + 1, NULL, 16))
            continue;
        for (int field = 0; field < 4; field++)
            span_cut(&line, ' ');
        mapping->inode = strtoull(line.data, NULL, 10);
        span_cut(&line, '/');
        found = path_format(mapping->path, "/%.*s", SPAN_ARG(line));
    }
    buffer_free(&maps);
    mapping->function = found ? function : NULL;
    return found;
}

static bool is_vendors(struct span name, enum vendor vendor)
{
    if (vendor == VENDOR_HIPRTC) /* before ROCm 7, the runtime has hiprtc's functions too */
        return span_starts(name, span_of("libhiprtc")) || span_starts(name, span_of("libamdhip64"));
    return span_starts(name, span_of(vendor == VENDOR_NVRTC ? "libnvrtc" : "libnvJitLink"));
}

static bool is_still_there(const struct mapping *mapping)
{
    struct stat status;
    return stat(mapping->path, &status) == 0 && status.st_ino == mapping->inode;
}

const char *mapped_library(any_function *function, enum vendor vendor, struct error *error)
{
    static _Thread_local struct mapping last[VENDOR_HIPRTC + 1];
    struct mapping *mapping = &last[vendor];
    if (mapping->function != function && !find_mapping(mapping, function))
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
