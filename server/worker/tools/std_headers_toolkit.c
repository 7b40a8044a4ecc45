/* Finds a CUDA toolkit's headers from the path of the toolkit's NVRTC. Every path that is tried
 * enters the trace, so a package that is installed later is noticed. */
#include <stdlib.h>
#include <unistd.h>

#include "common/files.h"
#include "server/base/alloc.h"
#include "server/worker/tools/request_edit.h"
#include "server/worker/tools/std_headers.h"

#ifdef __aarch64__
#define TARGET "sbsa-linux"
#define TRIPLE "aarch64-linux-gnu"
#else
#define TARGET "x86_64-linux"
#define TRIPLE "x86_64-linux-gnu"
#endif

/* For each way to install a toolkit: how the directory of NVRTC ends, and what to put in place
 * of that ending to get an include directory. */
static const struct layout {
    const char *libraries;
    const char *headers;
} layouts[] = {
    /* CUDA 12's wheels each have their own folder. */
    {"/cuda_nvrtc/lib/", "/cuda_cccl/include"},
    {"/cuda_nvrtc/lib/", "/cuda_runtime/include"},
    {"/cuda_nvrtc/lib/", "/cuda_nvcc/include"},
    {"/cuda_nvrtc/lib/", "/curand/include"},
    /* NVIDIA's installer, and CUDA 13's wheels. */
    {"/lib/", "/include"},
    {"/lib64/", "/include"},
    /* conda. */
    {"/lib/", "/targets/" TARGET "/include"},
    /* Debian. */
    {"/lib/" TRIPLE "/", "/include"},
};

/* A file from each package that kernels use. From CUDA 13, libcu++, CUB and Thrust are in cccl/. */
static const struct landmark {
    const char *folder;
    const char *file;
} landmarks[] = {
    {"/cccl", "cuda/std/version"}, {"", "cuda/std/version"}, {"", "cuda_fp16.h"},
    {"", "crt/host_defines.h"},    {"", "curand_kernel.h"},
};

struct search {
    struct spans directories;
    struct spans found; /* the files of the landmarks that have been found */
};

/* Adds the directory `include`, or its cccl folder, if that has a landmark that no earlier
 * directory had. */
static void search_in(struct search *search, const char *include)
{
    for (const struct landmark *mark = landmarks; mark < landmarks + COUNT_OF(landmarks); mark++) {
        char path[PATH_MAX];
        if (spans_have(search->found, span_of(mark->file)) ||
            !path_format(path, "%s%s/%s", include, mark->folder, mark->file) ||
            access(path, F_OK) != 0)
            continue;
        spans_add(&search->found, span_of(mark->file));
        path_format(path, "%s%s", include, mark->folder);
        if (!spans_have(search->directories, span_of(path)))
            spans_add(&search->directories, span_of(xstring(span_of(path))));
    }
}

static void search_beside(struct search *search, struct span library)
{
    struct span directory = path_directory(library);
    for (const struct layout *layout = layouts; layout < layouts + COUNT_OF(layouts); layout++) {
        char include[PATH_MAX];
        size_t ending = strlen(layout->libraries);
        struct span prefix = {directory.data, directory.size - ending};
        if (directory.size >= ending &&
            span_is(span_from(directory, prefix.size), layout->libraries) &&
            path_format(include, "%.*s%s", SPAN_ARG(prefix), layout->headers))
            search_in(search, include);
    }
}

struct spans toolkit_includes(struct span library)
{
    struct search search = {0};
    char given[PATH_MAX];
    char real[PATH_MAX];
    search_beside(&search, library);
    /* access() puts the real path in the manifest too. The manifest then says that both paths
     * are the same file, and so shows a link that comes to lead elsewhere. */
    if (path_format(given, "%.*s", SPAN_ARG(library)) && realpath(given, real) &&
        access(real, F_OK) == 0)
        search_beside(&search, span_of(real));
    return search.directories;
}
