#include "server/manifest/real_path.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "server/base/digest.h"

static size_t common_directory_size(struct span a, struct span b)
{
    size_t size = 0;
    for (size_t i = 0; i < a.size && i < b.size && a.data[i] == b.data[i]; i++)
        if (a.data[i] == '/')
            size = i + 1;
    return size;
}

uint64_t real_path_digest(struct span path, struct span real)
{
    if (span_equal(path, real))
        return REAL_PATH_SAME;
    size_t common = common_directory_size(path, real);
    struct hasher hasher;
    hasher_begin(&hasher);
    hasher_field(&hasher, 'p', span_from(path, common));
    hasher_field(&hasher, 'r', span_from(real, common));
    struct digest digest = hasher_end(&hasher);
    return digest_prefix(&digest) | UINT64_C(1) << 63;
}

uint64_t real_path_digest_of_fd(const char *path, int fd)
{
    char link[32];
    char real[PATH_MAX];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    ssize_t size = readlink(link, real, sizeof real);
    if (size <= 0)
        return REAL_PATH_UNKNOWN;
    return real_path_digest(span_of(path), (struct span){real, (size_t)size});
}
