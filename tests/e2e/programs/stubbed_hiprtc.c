/* Defines stubbd(), for a patched hiprtc whose import of dlopen() has been renamed to that. The
 * patched hiprtc reaches comgr only through comgr's loader, as in ROCm 7.9 to 7.12. */
#include <dlfcn.h>
#include <string.h>

void *amd_comgr_stub_dlopen(const char *name);
void *stubbd(const char *name, int flags);

void *stubbd(const char *name, int flags)
{
    return name && strstr(name, "amd_comgr") ? amd_comgr_stub_dlopen(name) : dlopen(name, flags);
}
