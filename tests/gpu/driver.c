/* Loads CUDA's or HIP's driver with dlopen(), so that the tests build and start without either. */
#include "tests/gpu/driver.h"

#include <dlfcn.h>
#include <stdio.h>

#include "common/span.h"

enum { COMPUTE_CAPABILITY_MAJOR = 75, COMPUTE_CAPABILITY_MINOR = 76 };

static bool find(void *library, const char *name, void *slot)
{
    void *address = library ? dlsym(library, name) : NULL;
    memcpy(slot, &address, sizeof address);
    return address;
}

static bool find_all(void *library, struct gpu *gpu, const char *const names[6])
{
    void *slots[] = {&gpu->load,   &gpu->function, &gpu->allocate,
                     &gpu->upload, &gpu->download, &gpu->launch};
    for (size_t i = 0; i < COUNT_OF(slots); i++)
        if (!find(library, names[i], slots[i]))
            return false;
    return true;
}

bool gpu_open_cuda(struct gpu *gpu)
{
    int (*init)(unsigned);
    int (*attribute)(int *, int, int device);
    int (*retain_context)(void **, int device);
    int (*set_context)(void *);
    int major, minor;
    void *context;
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    return find_all(library, gpu,
                    (const char *[]){"cuModuleLoadData", "cuModuleGetFunction", "cuMemAlloc_v2",
                                     "cuMemcpyHtoD_v2", "cuMemcpyDtoH_v2", "cuLaunchKernel"}) &&
           find(library, "cuInit", &init) && find(library, "cuDeviceGetAttribute", &attribute) &&
           find(library, "cuDevicePrimaryCtxRetain", &retain_context) &&
           find(library, "cuCtxSetCurrent", &set_context) && !init(0) &&
           !attribute(&major, COMPUTE_CAPABILITY_MAJOR, 0) &&
           !attribute(&minor, COMPUTE_CAPABILITY_MINOR, 0) && !retain_context(&context, 0) &&
           !set_context(context) &&
           snprintf(gpu->target, sizeof gpu->target, "sm_%d%d", major, minor);
}

bool gpu_open_hip(struct gpu *gpu)
{
    static const char *const names[] = {"libamdhip64.so", "libamdhip64.so.7", "libamdhip64.so.6"};
    int (*properties)(void *, int device);
    void *library = NULL;
    for (size_t i = 0; i < COUNT_OF(names) && !library; i++)
        library = dlopen(names[i], RTLD_NOW);
    /* The layout of hipDeviceProp_t differs between releases, so search its bytes for the target's
     * name. */
    _Alignas(max_align_t) char device[4096] = {0};
    if (!find_all(library, gpu,
                  (const char *[]){"hipModuleLoadData", "hipModuleGetFunction", "hipMalloc",
                                   "hipMemcpyHtoD", "hipMemcpyDtoH", "hipModuleLaunchKernel"}) ||
        !find(library, "hipGetDevicePropertiesR0600", &properties) || properties(device, 0))
        return false;
    size_t after_name = strlen(device);
    const char *target = memmem(device + after_name, sizeof device - 1 - after_name, "gfx", 3);
    return target && snprintf(gpu->target, sizeof gpu->target, "%.200s", target);
}
