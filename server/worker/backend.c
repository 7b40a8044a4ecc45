#include "server/worker/backend.h"

extern const struct backend nvrtc_backend;

const struct backend *backend_for(const struct compiler *compiler)
{
    static const struct backend *const backends[COMPILER_COUNT] = {
        [COMPILER_NVRTC] = &nvrtc_backend,
    };
    return backends[compiler->id];
}
