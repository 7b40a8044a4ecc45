/* Gives bytes a path, for the parsers that open a file for themselves. */
#ifndef TESTS_FUZZ_MEMORY_FILE_H
#define TESTS_FUZZ_MEMORY_FILE_H

#include <sys/mman.h>
#include <unistd.h>

#include "common/files.h"
#include "tests/fuzz/fuzz.h"

struct memory_file {
    int fd; /* for the caller to close */
    char path[32];
};

static inline struct memory_file memory_file_of(struct span bytes)
{
    struct memory_file file = {.fd = memfd_create("input", MFD_CLOEXEC)};
    REQUIRE(file.fd >= 0 && file_write_fd(file.fd, bytes));
    snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.fd);
    return file;
}

#endif
