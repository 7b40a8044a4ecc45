#include "server/worker/snapshot/ops.h"

const struct snapshot_ops *snapshot_ops_for(const struct compiler *compiler)
{
    static const struct snapshot_ops *const ops[COMPILER_COUNT] = {
        [COMPILER_NVRTC] = &nvrtc_snapshot_ops,
        [COMPILER_HIPRTC] = &hiprtc_snapshot_ops,
    };
    return ops[compiler->id];
}
