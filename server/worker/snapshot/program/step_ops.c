#include "server/worker/snapshot/program/step_ops.h"

const struct step_ops *step_ops_for(const struct compiler *compiler)
{
    static const struct step_ops *const ops[COMPILER_COUNT] = {
        [COMPILER_NVCC] = &nvcc_step_ops, [COMPILER_HIPCC] = &hipcc_step_ops};
    return ops[compiler->id];
}
