#include "bench/direct.h"

#include <dlfcn.h>
#include <glob.h>
#include <stdlib.h>

#include "common/files.h"

struct direct {
    void *handle;
    int (*create)(void **, const char *, const char *, int, const char **, const char **);
    int (*compile)(void *, int, const char *const *);
    int (*code_size)(void *, size_t *);
    int (*code)(void *, char *);
    int (*destroy)(void **);
};

/* Loads the first match of `pattern` in the lib directories of `home`, and leaves its path in
 * `path`. Returns NULL if there is no such file. */
static void *open_library(const char *home, const char *pattern, char path[PATH_MAX])
{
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
    if (!path_format(symbol, "%s%s", prefix, name))
        die("the name %s is too long", name);
    void *address = dlsym(handle, symbol);
    if (!address)
        die("%s", dlerror());
    memcpy(slot, &address, sizeof address);
}

/* Binds the calls that have the same names in NVRTC and hiprtc, apart from the prefix. */
static struct direct *bind_all(struct direct *compiler, void *handle, const char *prefix)
{
    compiler->handle = handle;
    bind(handle, prefix, "CreateProgram", &compiler->create);
    bind(handle, prefix, "CompileProgram", &compiler->compile);
    bind(handle, prefix, "DestroyProgram", &compiler->destroy);
    return compiler;
}

static struct direct *warm_up(struct direct *compiler, const char *target)
{
    struct buffer code = {0};
    if (compiler)
        time_direct(compiler, &(struct kernel){"warm.cu", "__global__ void k() {}", {target}},
                    &code);
    buffer_free(&code);
    return compiler;
}

struct direct *direct_load_nvrtc(const char *home)
{
    static struct direct nvrtc;
    char path[PATH_MAX];
    void *handle = NULL;
    if (open_library(home, "libnvrtc-builtins.so.*", path))
        handle = open_library(home, "libnvrtc.so.*", path);
    if (!handle)
        die("%s holds no NVRTC", home ? home : "CUDA_HOME");
    setenv("WARMJIT_NVRTC", path, 1);
    /* With a GPU, NVRTC would otherwise answer from the driver's cache. The row that measures that
     * cache sets the variable to 0. */
    setenv("CUDA_CACHE_DISABLE", "1", 0);
    bind(handle, "nvrtc", "GetCUBINSize", &nvrtc.code_size);
    bind(handle, "nvrtc", "GetCUBIN", &nvrtc.code);
    return bind_all(&nvrtc, handle, "nvrtc");
}

struct direct *direct_load_hiprtc(void)
{
    static struct direct hiprtc;
    char path[PATH_MAX];
    void *handle = open_library(getenv("ROCM_HOME"), "libhiprtc.so*", path);
    if (!handle)
        return NULL;
    setenv("WARMJIT_HIPRTC", path, 1);
    bind(handle, "hiprtc", "GetCodeSize", &hiprtc.code_size);
    bind(handle, "hiprtc", "GetCode", &hiprtc.code);
    return bind_all(&hiprtc, handle, "hiprtc");
}

struct direct *direct_open_nvrtc(void)
{
    static struct direct *nvrtc;
    if (!nvrtc)
        nvrtc = warm_up(direct_load_nvrtc(getenv("CUDA_HOME")), "-arch=sm_90");
    return nvrtc;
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

int64_t time_direct_link(const struct kernel *unit, const char *object, struct buffer *code)
{
    enum { INPUT_LTOIR = 3, INPUT_OBJECT = 5 };
    struct {
        int (*create)(void **, unsigned, const char *const *);
        int (*add_data)(void *, int, const void *, size_t, const char *);
        int (*add_file)(void *, int, const char *);
        int (*complete)(void *);
    } calls;
    struct direct linker = {0};
    struct direct to_ir = *direct_open_nvrtc();
    char path[PATH_MAX];
    void *handle = open_library(getenv("CUDA_HOME"), "libnvJitLink.so.*", path);
    if (!handle)
        die("CUDA_HOME holds no nvJitLink");
    setenv("WARMJIT_NVJITLINK", path, 1);
    bind(to_ir.handle, "nvrtc", "GetLTOIRSize", &to_ir.code_size);
    bind(to_ir.handle, "nvrtc", "GetLTOIR", &to_ir.code);
    bind(handle, "nvJitLink", "Create", &calls.create);
    bind(handle, "nvJitLink", "AddData", &calls.add_data);
    bind(handle, "nvJitLink", "AddFile", &calls.add_file);
    bind(handle, "nvJitLink", "Complete", &calls.complete);
    bind(handle, "nvJitLink", "GetLinkedCubinSize", &linker.code_size);
    bind(handle, "nvJitLink", "GetLinkedCubin", &linker.code);
    bind(handle, "nvJitLink", "Destroy", &linker.destroy);

    struct buffer ir = {0};
    void *link;
    size_t size;
    code->size = 0;
    int64_t start = clock_now();
    time_direct(&to_ir, unit, &ir);
    if (calls.create(&link, 2, WORDS("-arch=sm_90", "-lto")) ||
        calls.add_data(link, INPUT_LTOIR, ir.data, ir.size, unit->name) ||
        calls.add_file(link, INPUT_OBJECT, object) || calls.complete(link) ||
        linker.code_size(link, &size) || linker.code(link, buffer_reserve(code, size)) ||
        linker.destroy(&link))
        die("the direct link of %s failed", unit->name);
    buffer_commit(code, size);
    buffer_free(&ir);
    return clock_now() - start;
}
