/* The worker's hooks for dlopen() and dlmopen().
 *
 * The hooks hide the CUDA driver. Compilers want the driver only for a cache of their own, and
 * nvJitLink 12.1 to 12.4 have no option to do without. Those releases would call cuInit() in the
 * warm parent, and NVIDIA leaves CUDA undefined in a process that is forked after cuInit().
 *
 * The hooks also keep every library in the first namespace. ROCm's libamd_comgr_loader can load
 * comgr into a second namespace, where comgr would get its own libc and bypass every hook.
 * RTLD_DEEPBIND would have the same effect, and is removed. */
#include "common/files.h"
#include "server/worker/trace/calls.h"
#include "server/worker/trace/hooks/hook.h"

/* Reports the library to the trace, and returns the name to pass to the real dlopen(). */
__attribute__((noinline)) static const char *name_to_load(const char *name)
{
    if (span_starts(path_base(span_of(name)), span_of("libcuda.so")))
        return "/dev/null/hidden from the compiler by warmjit/libcuda.so";
    if (name && strchr(name, '/'))
        trace_library(name);
    return name;
}

/* The real dlopen() searches the RPATH of its caller, which it identifies by the return address.
 * So both hooks must end in a jump and not a call; cmake/Worker.cmake has the options that
 * ensure this. */
HOOK(void *, dlopen, (const char *name, int flags))
{
    name = name_to_load(name);
    return NEXT(dlopen)(name, flags & ~RTLD_DEEPBIND);
}

HOOK(void *, dlmopen, (Lmid_t space, const char *name, int flags))
{
    (void)space;
    name = name_to_load(name);
    return NEXT(dlopen)(name, flags & ~RTLD_DEEPBIND);
}
