/* dlopen() and dlmopen(), hooked.
 *
 * The CUDA driver is hidden. Compilers want it only for a cache of their own, and nvJitLink 12.1 to
 * 12.4 have no option to do without: they would call cuInit() in the warm parent, after which
 * NVIDIA leaves CUDA undefined in its children.
 *
 * There is only one namespace. ROCm's libamd_comgr_loader can put comgr in a second, where it would
 * get a libc of its own, and pass every hook by. RTLD_DEEPBIND would do the same. */
#include "common/files.h"
#include "server/worker/trace/hooks/hook.h"
#include "server/worker/trace/trace.h"

__attribute__((noinline)) static const char *admit(const char *name)
{
    if (span_starts(path_base(span_of(name)), span_of("libcuda.so")))
        return "/dev/null/hidden from the compiler by warmjit/libcuda.so";
    if (name && strchr(name, '/'))
        trace_library(name);
    return name;
}

/* The real one searches along the RPATH of its caller, whom it knows by the return address. So both
 * hooks end in a jump, and the build compiles this file so that they do. */
HOOK(void *, dlopen, (const char *name, int flags))
{
    name = admit(name);
    return NEXT(dlopen)(name, flags & ~RTLD_DEEPBIND);
}

HOOK(void *, dlmopen, (Lmid_t space, const char *name, int flags))
{
    (void)space;
    name = admit(name);
    return NEXT(dlopen)(name, flags & ~RTLD_DEEPBIND);
}
