/* For a hiprtc whose import of dlopen() has been renamed to this. It then reaches comgr only
 * through the loader, as that of ROCm 7.9 to 7.12 does. */
#include <dlfcn.h>
#include <string.h>

void *amd_comgr_stub_dlopen(const char *name);
void *stubbd(const char *name, int flags);

void *stubbd(const char *name, int flags)
{
    return name && strstr(name, "amd_comgr") ? amd_comgr_stub_dlopen(name) : dlopen(name, flags);
}
