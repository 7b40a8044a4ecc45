#include <dlfcn.h>
#include <stdio.h>

#include "client/shim/shim.h"

bool device_target(char target[NAME_MAX])
{
    static const char *const names[] = {"libamdhip64.so", "libamdhip64.so.7", "libamdhip64.so.6"};
    void *runtime = NULL;
    for (size_t i = 0; i < COUNT_OF(names) && !runtime; i++)
        runtime = dlopen(names[i], RTLD_LAZY | RTLD_NOLOAD);
    if (!runtime)
        return false;
    int (*current)(int *) = __extension__(int (*)(int *)) real_dlsym(runtime, "hipGetDevice");
    int (*describe)(void *, int) =
        __extension__(int (*)(void *, int)) real_dlsym(runtime, "hipGetDevicePropertiesR0600");
    /* In this version of hipDeviceProp_t, which never changes, gcnArchName is here. */
    enum { PROPERTIES_SIZE = 4096, TARGET_OFFSET = 1160 };
    _Alignas(max_align_t) char properties[PROPERTIES_SIZE] = {0};
    int device;
    bool known = current && describe && current(&device) == 0 && describe(properties, device) == 0;
    dlclose(runtime);
    snprintf(target, NAME_MAX, "%.*s", NAME_MAX - 1, properties + TARGET_OFFSET);
    return known && span_starts(span_of(target), span_of("gfx"));
}
