/* The table of back ends, with a row for each compiler in common/compiler_list.h. */
#ifndef SERVER_WORKER_COMPILERS_BACKENDS_H
#define SERVER_WORKER_COMPILERS_BACKENDS_H

#include "server/worker/compilers/backend.h"

/* Returns NULL for a compiler that runs in the caller's process. */
const struct backend *backend_for(const struct compiler *compiler);

#endif
