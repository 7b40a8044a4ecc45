#include "client/shim/stub/load_core.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>

#include "client/shim/real_dlsym.h"
#include "client/shim/stub/own_path.h"
#include "common/handoff.h"
#include "common/loaded.h"
#include "common/programs.h"

/* Threads that arrive together each load the core, and get the same library. So no lock is needed,
 * and none can be left held by a fork(). */
static _Atomic(const struct shim_core *) core;
static atomic_bool has_tried;

static void try_to_load(void)
{
    char path[PATH_MAX];
    if (!dlopen || !own_path_beside(SHIM_CORE_LIBRARY, path))
        return;
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const struct shim_core *found = NULL;
    if (library)
        found = real_dlsym(library, "warmjitCore");
    dlerror(); /* the program must not see the shim's error */
    if (!found || strcmp(found->release, WARMJIT_VERSION) != 0)
        return;
    core = found;
}

const struct shim_core *load_core(void)
{
    if (!has_tried) {
        int saved_errno = errno;
        try_to_load();
        errno = saved_errno;
        handoff_before_store(&has_tried);
        has_tried = true;
    }
    handoff_after_load(&has_tried);
    return core;
}

const char *warmjitLoadCore(void)
{
    struct loaded library;
    if (!load_core() || !loaded_at(core, &library))
        return NULL;
    return library.path;
}
