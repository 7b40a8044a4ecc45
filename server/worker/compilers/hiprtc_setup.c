#include "server/worker/compilers/hiprtc_setup.h"

#include "server/base/alloc.h"
#include "server/worker/compilers/comgr.h"
#include "server/worker/trace/comgr_directory.h"
#include "server/worker/trace/hooks/random.h"
#include "server/worker/trace/trace.h"

bool hiprtc_is_target_option(struct span option)
{
    return span_starts(option, span_of("--offload-arch=")) ||
           span_starts(option, span_of("--gpu-architecture="));
}

char *hiprtc_check_target(const struct request *request, struct span *target)
{
    for (size_t i = 0; i < request->options.count; i++) {
        *target = request->options.items[i];
        if (hiprtc_is_target_option(*target)) {
            span_cut(target, '=');
            return comgr_check_target(*target);
        }
    }
    return xformat("hiprtc needs a target, such as gfx90a");
}

bool hiprtc_enter_temporary(const char *temporary, size_t depth, struct span seed,
                            struct error *error)
{
    if (!temporary)
        return error_set(error, ERROR_SERVICE,
                         "hiprtc needs a temporary directory, and none can be made");
    if (!temporary_enter(temporary, depth, error))
        return false;
    random_fix(seed);
    comgr_directories_begin(TEMPORARY_ALIAS);
    return true;
}
