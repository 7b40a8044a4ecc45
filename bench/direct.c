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

/* Leaves the path in `path`. Returns NULL if there is no such file. */
static void *open_library(const char *variable, const char *pattern, char path[PATH_MAX])
{
    const char *home = getenv(variable);
    glob_t matches;
    if (!home || !path_format(path, "%s/lib*/%s", home, pattern) ||
        glob(path, 0, NULL, &matches) != 0)
        return NULL;
    path_format(path, "%s", matches.gl_pathv[0]);
    globfree(&matches);
    void *handle = dlopen(path, RTLD_NOW);
    if (!handle)
        die("%s", dlerror());
    return handle;
}

static void bind(void *handle, const char *prefix, const char *name, void *slot)
{
    char symbol[PATH_MAX];
    void *address = path_format(symbol, "%s%s", prefix, name) ? dlsym(handle, symbol) : NULL;
    if (!address)
        die("%s", dlerror());
    memcpy(slot, &address, sizeof address);
}

/* Binds the calls that have the same names in both, and warms the compiler up. */
static struct direct *prepare(struct direct *compiler, void *handle, const char *prefix,
                              const char *target)
{
    bind(handle, prefix, "CreateProgram", &compiler->create);
    bind(handle, prefix, "CompileProgram", &compiler->compile);
    bind(handle, prefix, "DestroyProgram", &compiler->destroy);
    struct buffer code = {0};
    time_direct(compiler, &(struct kernel){"warm.cu", "__global__ void k() {}", {target}}, &code);
    buffer_free(&code);
    return compiler;
}

struct direct *direct_open_nvrtc(void)
{
    static struct direct nvrtc;
    char path[PATH_MAX];
    void *handle = open_library("CUDA_HOME", "libnvrtc-builtins.so.*", path)
                       ? open_library("CUDA_HOME", "libnvrtc.so.*", path)
                       : NULL;
    if (!handle)
        die("CUDA_HOME holds no NVRTC");
    setenv("WARMJIT_NVRTC", path, 1);
    /* With a GPU, NVRTC would otherwise answer from the driver's cache. */
    setenv("CUDA_CACHE_DISABLE", "1", 1);
    bind(handle, "nvrtc", "GetCUBINSize", &nvrtc.code_size);
    bind(handle, "nvrtc", "GetCUBIN", &nvrtc.code);
    return prepare(&nvrtc, handle, "nvrtc", "-arch=sm_90");
}

struct direct *direct_open_hiprtc(void)
{
    static struct direct hiprtc;
    char path[PATH_MAX];
    void *handle = open_library("ROCM_HOME", "libhiprtc.so*", path);
    if (!handle)
        return NULL;
    setenv("WARMJIT_HIPRTC", path, 1);
    bind(handle, "hiprtc", "GetCodeSize", &hiprtc.code_size);
    bind(handle, "hiprtc", "GetCode", &hiprtc.code);
    return prepare(&hiprtc, handle, "hiprtc", "--offload-arch=gfx90a");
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
