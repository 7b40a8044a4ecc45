#include "bench/direct.h"

#include <dlfcn.h>
#include <glob.h>
#include <stdlib.h>

#include "common/files.h"

struct direct {
    int (*create)(void **, const char *, const char *, int, const char **, const char **);
    int (*compile)(void *, int, const char *const *);
    int (*code_size)(void *, size_t *);
    int (*code)(void *, char *);
    int (*destroy)(void **);
};

/* Leaves the path in `path`. */
static void *open_library(const char *variable, const char *pattern, char path[PATH_MAX])
{
    const char *home = getenv(variable);
    glob_t matches;
    if (!home || !path_format(path, "%s/lib*/%s", home, pattern) ||
        glob(path, 0, NULL, &matches) != 0)
        die("%s holds no %s", variable, pattern);
    path_format(path, "%s", matches.gl_pathv[0]);
    globfree(&matches);
    void *handle = dlopen(path, RTLD_NOW);
    if (!handle)
        die("%s", dlerror());
    return handle;
}

static void bind(void *handle, const char *name, void *slot)
{
    void *address = dlsym(handle, name);
    if (!address)
        die("%s", dlerror());
    memcpy(slot, &address, sizeof address);
}

struct direct *direct_open_nvrtc(void)
{
    static struct direct nvrtc;
    char path[PATH_MAX];
    open_library("CUDA_HOME", "libnvrtc-builtins.so.*", path);
    void *handle = open_library("CUDA_HOME", "libnvrtc.so.*", path);
    setenv("WARMJIT_NVRTC", path, 1);
    bind(handle, "nvrtcCreateProgram", &nvrtc.create);
    bind(handle, "nvrtcCompileProgram", &nvrtc.compile);
    bind(handle, "nvrtcGetCUBINSize", &nvrtc.code_size);
    bind(handle, "nvrtcGetCUBIN", &nvrtc.code);
    bind(handle, "nvrtcDestroyProgram", &nvrtc.destroy);
    /* With a GPU, NVRTC would otherwise answer from the driver's cache. */
    setenv("CUDA_CACHE_DISABLE", "1", 1);

    struct buffer code = {0};
    time_direct(&nvrtc, &(struct kernel){"warm.cu", "__global__ void k() {}", {"-arch=sm_90"}},
                &code);
    buffer_free(&code);
    return &nvrtc;
}

int64_t time_direct(const struct direct *compiler, const struct kernel *kernel, struct buffer *code)
{
    int count = 0;
    while (kernel->options[count])
        count++;
    void *program;
    size_t size;
    code->size = 0;
    int64_t start = clock_now();
    if (compiler->create(&program, kernel->source, kernel->name, 0, NULL, NULL) ||
        compiler->compile(program, count, kernel->options) || compiler->code_size(program, &size) ||
        compiler->code(program, buffer_reserve(code, size)) || compiler->destroy(&program))
        die("the direct compile of %s failed", kernel->name);
    buffer_commit(code, size);
    return clock_now() - start;
}
