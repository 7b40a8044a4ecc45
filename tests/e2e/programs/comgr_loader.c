/* Stands in for libamd_comgr_loader.so.1 of ROCm 7.9 to 7.12, which hiprtc is linked to. The loader
 * has none of comgr's functions, and opens the comgr in its own directory. With AMD_COMGR_NAMESPACE
 * set, comgr is loaded into a new link-map namespace. */
#include <dlfcn.h>
#include <stdlib.h>

void *amd_comgr_stub_dlopen(const char *name);

void *amd_comgr_stub_dlopen(const char *name)
{
    void *volatile comgr = getenv("AMD_COMGR_NAMESPACE") ? dlmopen(LM_ID_NEWLM, name, RTLD_NOW)
                                                         : dlopen(name, RTLD_NOW);
    return comgr;
}
