#include "server/worker/compilers/backends.h"

const struct backend *backend_for(const struct compiler *compiler)
{
    static const struct backend *const backends[COMPILER_COUNT] = {
#define X(NAME, name) &name##_backend,
        COMPILERS(X)
#undef X
    };
    return backends[compiler->id];
}
