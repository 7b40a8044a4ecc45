#include "client/shim/stub/lookout.h"

#include <errno.h>
#include <stdatomic.h>

#include "client/lib/sightings.h"
#include "client/shim/stub/load_core.h"
#include "common/loaded.h"
#include "common/paths.h"

/* Two threads may both look, and both tell the core, which does no harm. An atomic exchange would
 * prevent that, but on Arm needs a function of libgcc, which the stub does not link. */
static atomic_bool has_begun;
static atomic_bool has_told_core[COUNT_OF(sightings)];

/* A visitor. `context` is an array, which gets an address in each row's library. */
static bool match_library(const struct loaded *library, void *context)
{
    const void **addresses = context;
    struct span name = path_base(span_of(library->path));
    for (size_t row = 0; row < COUNT_OF(sightings); row++)
        if (span_starts(name, span_of(sightings[row].file_prefix)))
            addresses[row] = library->dynamic;
    return false;
}

static void look(void)
{
    int saved_errno = errno;
    const void *addresses[COUNT_OF(sightings)] = {0};
    loaded_visit(match_library, addresses);
    for (size_t row = 0; row < COUNT_OF(sightings); row++) {
        if (!addresses[row] || has_told_core[row])
            continue;
        has_told_core[row] = true;
        const struct shim_core *core = load_core();
        if (core)
            core->sighted(row, addresses[row]);
    }
    errno = saved_errno;
}

void lookout_check(const void *handle)
{
    static _Atomic(const void *) last_handle;
    static _Atomic uint64_t last_loads;
    if (!has_begun || last_handle == handle)
        return;
    last_handle = handle;
    uint64_t loads = loaded_counts().loads;
    if (last_loads == loads)
        return;
    last_loads = loads;
    look();
}

__attribute__((constructor)) static void begin(void)
{
    look();
    has_begun = true;
}
